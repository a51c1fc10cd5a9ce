//! Hands out generated codes from leased blocks of IDs.
//!
//! Lambda environments are many and short-lived, and what one leaves of a block is lost. So the
//! first lease is small and each later one twice the size.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use shortfuse_core::{
    alias,
    cipher::{CodeCipher, Slot},
    ids::Code,
};
use shortfuse_store::{Secret, Store};
use tokio::sync::OnceCell;

use crate::{Error, Result};

const FIRST_LEASE: u32 = 16;
const LARGEST_LEASE: u32 = 1 << 20;

pub struct Codes {
    store: Store,
    secret: Arc<dyn Secret>,
    identity: OnceCell<(CodeCipher, Slot)>,
    stock: Mutex<Stock>,
    leasing: tokio::sync::Mutex<()>,
}

struct Stock {
    blocks: VecDeque<Range<u64>>,
    next_lease: u32,
}

impl Stock {
    fn take(&mut self) -> Option<u64> {
        self.blocks.retain(|block| !block.is_empty());
        self.blocks.front_mut()?.next()
    }

    /// Less than half of the last block is left.
    fn is_low(&self) -> bool {
        self.blocks.iter().map(|block| block.end - block.start).sum::<u64>()
            < u64::from(self.next_lease / 4)
    }
}

impl Codes {
    pub fn new(store: Store, secret: Arc<dyn Secret>) -> Self {
        let stock = Mutex::new(Stock { blocks: VecDeque::new(), next_lease: FIRST_LEASE });
        Self {
            store,
            secret,
            identity: OnceCell::new(),
            stock,
            leasing: tokio::sync::Mutex::new(()),
        }
    }

    /// This region's slot. Fails if the key is not the one that the tables were first used with.
    pub async fn slot(&self) -> Result<Slot> {
        Ok(self.identity().await?.1)
    }

    pub async fn next(&self) -> Result<Code> {
        let (cipher, _) = self.identity().await?;
        loop {
            let Some(id) = self.stock().take() else {
                let _alone = self.leasing.lock().await;
                self.lease_if_low().await?;
                continue;
            };
            let code = cipher.code(id).map_err(|error| Error::Unavailable(error.to_string()))?;
            if alias::is_fit_to_generate(&code) {
                return Ok(code);
            }
        }
    }

    /// Leases the next block before this one runs out. No timer runs between Lambda requests, so a
    /// create calls this beside its other reads. A failure waits for the next create.
    pub async fn top_up(&self) {
        if let Ok(_alone) = self.leasing.try_lock()
            && let Err(error) = self.lease_if_low().await
        {
            tracing::warn!(%error, "could not lease IDs ahead of need");
        }
    }

    /// Gives up the blocks in hand. After a restore has set the counter back, a few ever larger
    /// leases carry it past the codes in use.
    pub(crate) fn discard_stock(&self) {
        let mut stock = self.stock();
        stock.blocks.clear();
        stock.next_lease = stock.next_lease.saturating_mul(4).min(LARGEST_LEASE);
    }

    async fn lease_if_low(&self) -> Result<()> {
        let Some(count) =
            Some(self.stock()).filter(|stock| stock.is_low()).map(|stock| stock.next_lease)
        else {
            return Ok(());
        };
        let block = self.store.lease_ids(self.slot().await?, count).await?;
        let mut stock = self.stock();
        stock.blocks.push_back(block);
        stock.next_lease = (count * 2).min(LARGEST_LEASE);
        Ok(())
    }

    async fn identity(&self) -> Result<&(CodeCipher, Slot)> {
        let load = || async {
            let cipher = CodeCipher::new(&self.secret.fetch().await?)
                .map_err(|error| Error::Unavailable(error.to_string()))?;
            if !self.store.accepts_code_key(cipher.fingerprint()).await? {
                let cause = "the code key is not the one that these tables were first used with: put the original back";
                return Err(Error::Unavailable(cause.to_owned()));
            }
            Ok((cipher, self.store.claim_slot(self.store.region()).await?))
        };
        self.identity.get_or_try_init(load).await
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
