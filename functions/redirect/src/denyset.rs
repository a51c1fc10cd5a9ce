//! The deny-set and the domains. The deny-set is trusted for as long as a link is, and so are the
//! domains unless there are many.

use std::sync::{Arc, PoisonError, RwLock};

use jiff::SignedDuration;
use shortfuse_core::links::domain::Domains;
use shortfuse_core::safety::brief::Briefs;
use shortfuse_core::safety::budget::{FRESH_FOR, STALE_FOR};
use shortfuse_core::world::{Entropy, Moment};
use shortfuse_service::BriefReader;
use shortfuse_store::{Result, StoreError};

use crate::Redirector;
use crate::flight::Flights;

/// All environments read the domains from one partition. At this pace, each takes half a read unit
/// a second, however many domains there are.
const DOMAIN_BYTES_PER_SECOND: usize = 2048;

#[derive(Clone)]
pub struct Denied {
    pub set: Arc<Briefs>,
    /// The same allocation for as long as they do not change.
    pub domains: Arc<Domains>,
    read_at: Moment,
    domains_read_at: Moment,
}

impl Denied {
    pub fn is_fresh(&self, now: Moment) -> bool {
        self.read_at.is_within(FRESH_FOR, now)
    }
}

pub struct DenyCache {
    reader: BriefReader,
    latest: RwLock<Option<Denied>>,
    loads: Flights<(), Result<Denied>>,
    /// Assumed until the first read.
    no_domains: Arc<Domains>,
}

impl DenyCache {
    pub fn new(entropy: &dyn Entropy) -> Self {
        Self {
            reader: BriefReader::new(entropy),
            latest: RwLock::default(),
            loads: Flights::new(),
            no_domains: Arc::default(),
        }
    }
}

impl Redirector {
    /// However old. A visit starts from these, so that it can read its link and the domains side by
    /// side.
    pub(crate) fn known_domains(&self) -> Arc<Domains> {
        let latest = self.deny.latest.read().unwrap_or_else(PoisonError::into_inner);
        latest.as_ref().map_or(&self.deny.no_domains, |denied| &denied.domains).clone()
    }

    pub(crate) async fn denied(&self) -> Result<Denied> {
        let cache = &self.deny;
        let latest = cache.latest.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(denied) = latest.as_ref().filter(|denied| denied.is_fresh(self.moment())) {
            return Ok(denied.clone());
        }
        let load = || async {
            if !self.store.is_in_service() {
                return Err(StoreError::request(
                    "reading the deny-set",
                    "this region is out of service",
                ));
            }
            let read_at = self.moment();
            let (set, domains) = futures::try_join!(
                cache.reader.read(&self.store, read_at.wall),
                self.domains_after(latest.as_ref(), read_at)
            )?;
            Ok(self.keep(set, domains, read_at))
        };
        Box::pin(cache.loads.share(&(), || Box::pin(load()))).await
    }

    /// Makes the reads that every visit needs, one after the other: the first visit then finds its
    /// domain known and a connection open, and a cold start pays for one TLS handshake, not three.
    pub async fn warm_up(&self) -> Result<()> {
        if self.store.is_in_service() {
            let read_at = self.moment();
            let set = self.deny.reader.read(&self.store, read_at.wall).await?;
            self.keep(set, self.domains_after(None, read_at).await?, read_at);
        }
        Ok(())
    }

    /// The domains, and when they were read. No block depends on them, so old ones serve for a
    /// while if they cannot be read.
    async fn domains_after(
        &self,
        latest: Option<&Denied>,
        now: Moment,
    ) -> Result<(Arc<Domains>, Moment)> {
        let within = |age| {
            let latest = latest.filter(|latest| latest.domains_read_at.is_within(age, now))?;
            Some((latest.domains.clone(), latest.domains_read_at))
        };
        let known = self.known_domains();
        let seconds = known.stored_bytes() / DOMAIN_BYTES_PER_SECOND;
        if let Some(recent) = within(SignedDuration::from_secs(seconds as i64).max(FRESH_FOR)) {
            return Ok(recent);
        }
        match self.store.domains().await {
            Ok(domains) if domains == *known => Ok((known, now)),
            Ok(domains) => Ok((Arc::new(domains), now)),
            Err(error) => within(STALE_FOR).ok_or(error),
        }
    }

    fn keep(&self, set: Arc<Briefs>, domains: (Arc<Domains>, Moment), read_at: Moment) -> Denied {
        let (domains, domains_read_at) = domains;
        let denied = Denied { set, domains, read_at, domains_read_at };
        *self.deny.latest.write().unwrap_or_else(PoisonError::into_inner) = Some(denied.clone());
        denied
    }
}
