//! Links and misses, each with the time at which its read began.

use std::sync::Arc;

use jiff::Timestamp;
use quick_cache::{Weighter, sync::Cache};
use shortfuse_core::{budget::FRESH_FOR, ids::LinkKey, link::LinkState, world::is_within};
use shortfuse_store::Result;

use crate::{Redirector, flight::Flights};

const CAPACITY_BYTES: u64 = 32 << 20;
const TYPICAL_ENTRY_BYTES: u64 = 1024;

pub struct Cached {
    /// `None` for a code that does not exist.
    pub state: Option<LinkState>,
    pub read_at: Timestamp,
}

impl Cached {
    pub fn is_fresh(&self, now: Timestamp) -> bool {
        is_within(self.read_at, FRESH_FOR, now)
    }
}

/// The eviction policy keeps entries that are hit again, so a scan of random codes cannot flush them.
pub struct LinkCache {
    entries: Cache<LinkKey, Arc<Cached>, Bytes>,
    loads: Flights<LinkKey, Result<Arc<Cached>>>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<LinkKey, Arc<Cached>> for Bytes {
    fn weight(&self, key: &LinkKey, cached: &Arc<Cached>) -> u64 {
        let held = cached.state.as_ref().map_or(0, |state| {
            let url = state.link.destination.as_ref().map_or(0, |url| url.as_str().len());
            url + state.decisions.iter().map(|decision| 512 + decision.reason.len()).sum::<usize>()
        });
        (size_of::<Cached>() + 256 + 2 * key.code.as_str().len() + held) as u64
    }
}

impl LinkCache {
    pub fn new() -> Self {
        let entries = Cache::with_weighter(
            (CAPACITY_BYTES / TYPICAL_ENTRY_BYTES) as usize,
            CAPACITY_BYTES,
            Bytes,
        );
        Self { entries, loads: Flights::new() }
    }
}

impl Redirector {
    /// The cached link if it is fresh, or else the store's.
    pub(crate) async fn lookup(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        if let Some(cached) =
            self.links.entries.get(key).filter(|cached| cached.is_fresh(self.now()))
        {
            return Ok(cached);
        }
        // Boxed, so that the SDK's large futures are not moved about on a hit.
        Box::pin(self.links.loads.share(key, self.load(key))).await
    }

    async fn load(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        let read_at = self.now();
        let state = self.store.link_state(key).await?.map(for_visitors);
        let cached = Arc::new(Cached { state, read_at });
        self.links.entries.insert(key.clone(), cached.clone());
        Ok(cached)
    }

    pub(crate) fn forget(&self, key: &LinkKey) {
        self.links.entries.remove(key);
    }
}

/// Drops the text that no visitor sees, so that it takes no room.
fn for_visitors(mut state: LinkState) -> LinkState {
    let options = &mut state.link.options;
    (options.title, options.campaign, options.tags) = (None, None, Vec::new());
    state
        .decisions
        .iter_mut()
        .for_each(|decision| (decision.note, decision.evidence) = (None, None));
    state
}
