//! The deny-set, trusted for as long as a link is.

use shortfuse_core::world::Moment;
use shortfuse_store::StoreError;
use std::sync::{Arc, PoisonError, RwLock};

use shortfuse_core::{budget::FRESH_FOR, deny::DenySet};
use shortfuse_service::DenyReader;
use shortfuse_store::Result;

use crate::{Redirector, flight::Flights};

#[derive(Clone)]
pub struct Denied {
    pub set: Arc<DenySet>,
    read_at: Moment,
}

impl Denied {
    pub fn is_fresh(&self, now: Moment) -> bool {
        self.read_at.is_within(FRESH_FOR, now)
    }
}

pub struct DenyCache {
    reader: DenyReader,
    latest: RwLock<Option<Denied>>,
    loads: Flights<(), Result<Denied>>,
}

impl DenyCache {
    pub fn new() -> Self {
        Self { reader: DenyReader::default(), latest: RwLock::default(), loads: Flights::new() }
    }
}

impl Redirector {
    pub(crate) async fn denied(&self) -> Result<Denied> {
        let cache = &self.deny;
        let latest = cache.latest.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(denied) = latest.filter(|denied| denied.is_fresh(self.moment())) {
            return Ok(denied);
        }
        let load = || async {
            if !self.store.is_in_service() {
                return Err(StoreError::request(
                    "reading the deny-set",
                    "this region is out of service",
                ));
            }
            let read_at = self.moment();
            let denied =
                Denied { set: cache.reader.read(&self.store, read_at.wall).await?, read_at };
            *cache.latest.write().unwrap_or_else(PoisonError::into_inner) = Some(denied.clone());
            Ok(denied)
        };
        cache.loads.share(&(), || Box::pin(load())).await
    }
}
