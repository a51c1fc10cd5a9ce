//! Links and misses, each with the time at which its read began.

use shortfuse_core::world::Moment;
use std::sync::Arc;

use axum::http::HeaderValue;
use quick_cache::{Weighter, sync::Cache};
use shortfuse_core::{
    budget::{FRESH_FOR, STALE_FOR},
    ids::LinkKey,
    link::LinkState,
};
use shortfuse_store::{Result, StoreError};

use crate::{Redirector, flight::Flights};

const CAPACITY_BYTES: u64 = 32 << 20;
const TYPICAL_ENTRY_BYTES: u64 = 1024;

pub struct Cached {
    /// `None` for a code that does not exist.
    pub state: Option<LinkState>,
    /// What names the link in a click record.
    pub tag: Option<HeaderValue>,
    /// When its decisions were read.
    read_at: Moment,
    /// When the link itself was read: earlier, while the links table is down.
    link_read_at: Moment,
}

impl Cached {
    pub fn is_fresh(&self, now: Moment) -> bool {
        self.read_at.is_within(FRESH_FOR, now)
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
            let rules = state.link.options.rules.iter().map(|rule| {
                32 * (rule.countries.len() + rule.devices.len() + rule.languages.len())
            });
            let url: usize =
                state.link.destinations().iter().map(|url| url.as_str().len()).chain(rules).sum();
            url + state.decisions.iter().map(|decision| 512 + decision.reason.len()).sum::<usize>()
        });
        (size_of::<Cached>() + 256 + 4 * key.code.as_str().len() + held) as u64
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
            self.links.entries.get(key).filter(|cached| cached.is_fresh(self.moment()))
        {
            return Ok(cached);
        }
        // Boxed, so that the SDK's large futures are not moved about on a hit.
        self.links.loads.share(key, || Box::pin(self.load(key))).await
    }

    async fn load(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        let read_at = self.moment();
        let cached = Arc::new(match self.store.link_state(key).await {
            Ok(state) => {
                state.iter().for_each(|state| self.ask_for_rescan(&state.link));
                let tag = state
                    .as_ref()
                    .and_then(|state| shortfuse_clicks::record::tag(&state.link).try_into().ok());
                Cached { state: state.map(for_visitors), tag, read_at, link_read_at: read_at }
            }
            Err(error @ StoreError::Request { .. }) => self.revalidate(key).await?.ok_or(error)?,
            Err(error) => return Err(error),
        });
        self.links.entries.insert(key.clone(), cached.clone());
        Ok(cached)
    }

    /// While the links table is down, an old copy serves if the deny-set's table, which also holds
    /// each link's recent decisions and edits, can vouch for it.
    async fn revalidate(&self, key: &LinkKey) -> Result<Option<Cached>> {
        let read_at = self.moment();
        let old = self
            .links
            .entries
            .peek(key)
            .filter(|old| old.link_read_at.is_within(STALE_FOR, read_at));
        let Some((mut state, tag, link_read_at)) =
            old.and_then(|old| Some((old.state.clone()?, old.tag.clone(), old.link_read_at)))
        else {
            return Ok(None);
        };
        let recent = self.store.recent_changes(key).await?;
        state.add_decisions(recent.decisions);
        metrics::counter!("ServedStale").increment(1);
        Ok((recent.revision <= Some(state.link.revision)).then(|| Cached {
            state: Some(for_visitors(state)),
            tag,
            read_at,
            link_read_at,
        }))
    }

    /// Whether this link is known to exist, however long ago it was read.
    pub(crate) fn has_seen(&self, key: &LinkKey) -> bool {
        self.links.entries.peek(key).is_some_and(|cached| cached.state.is_some())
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
        .for_each(|decision| (decision.note, decision.evidence) = (None, Vec::new()));
    state
}
