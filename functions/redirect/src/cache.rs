//! Links and misses, each with the time at which its read began.

use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::HeaderValue;
use jiff::SignedDuration;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::links::status::LinkState;
use shortfuse_core::safety::budget::{FRESH_FOR, STALE_FOR};
use shortfuse_core::safety::cache_tag;
use shortfuse_core::world::Moment;
use shortfuse_store::{Result, StoreError};
use tokio::time::MissedTickBehavior;

use crate::Redirector;
use crate::deferred::Waiting;
use crate::flight::Flights;

const CAPACITY_BYTES: u64 = 32 << 20;
const TYPICAL_ENTRY_BYTES: u64 = 1024;
/// A link that is opened when its entry is older than this is likely to be opened after it expires.
const AGEING_AFTER: SignedDuration = FRESH_FOR.saturating_sub(SignedDuration::from_millis(1500));
/// Leaves most of a core to the visitors.
const REFRESH_EVERY: Duration = Duration::from_millis(1);

pub struct Cached {
    /// `None` for a code that does not exist.
    pub state: Option<LinkState>,
    /// What names the link in a click record.
    pub tag: Option<HeaderValue>,
    /// For the edge, once an answer has needed them.
    cache_tags: OnceLock<Option<HeaderValue>>,
    /// What a click on the link's main destination has beside its tag, once one has needed it.
    pub plain_details: OnceLock<String>,
    /// When its decisions were read.
    read_at: Moment,
    /// When the link itself was read: earlier, while the links table is down.
    link_read_at: Moment,
    is_ageing: AtomicBool,
}

impl Cached {
    fn new(
        state: Option<LinkState>,
        tag: Option<HeaderValue>,
        read_at: Moment,
        link_read_at: Moment,
    ) -> Self {
        Self {
            state: state.map(for_visitors),
            tag,
            cache_tags: OnceLock::new(),
            plain_details: OnceLock::new(),
            read_at,
            link_read_at,
            is_ageing: false.into(),
        }
    }

    pub fn cache_tags(&self) -> Option<HeaderValue> {
        let of_link = || cache_tag::of_link(&self.state.as_ref()?.link).try_into().ok();
        self.cache_tags.get_or_init(of_link).clone()
    }

    pub fn is_fresh(&self, now: Moment) -> bool {
        self.read_at.is_within(FRESH_FOR, now)
    }
}

/// The eviction policy keeps entries that are hit again, so a scan of random codes cannot flush
/// them.
pub struct LinkCache {
    entries: Cache<LinkKey, Arc<Cached>, Bytes>,
    loads: Flights<LinkKey, Result<Arc<Cached>>>,
    ageing: Waiting<LinkKey>,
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
            let options = &state.link.options;
            let image = options.preview_image.as_ref().map(|url| url.as_str());
            let words = [options.preview_title.as_deref(), options.preview_description.as_deref()];
            let preview: usize = words.into_iter().chain([image]).flatten().map(str::len).sum();
            url + preview
                + state.decisions.iter().map(|decision| 512 + decision.reason.len()).sum::<usize>()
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
        Self { entries, loads: Flights::new(), ageing: Waiting::new() }
    }
}

impl Redirector {
    /// The cached link if it is fresh, or else the store's.
    pub(crate) async fn lookup(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        let now = self.moment();
        let Some(cached) = self.links.entries.get(key).filter(|cached| cached.is_fresh(now)) else {
            return Box::pin(self.reload(key)).await;
        };
        if cached.state.is_some()
            && !cached.read_at.is_within(AGEING_AFTER, now)
            && !cached.is_ageing.swap(true, Relaxed)
        {
            self.links.ageing.push(key.clone());
        }
        Ok(cached)
    }

    /// Reads busy links again before they expire, so that their visitors do not all wait at once.
    /// It is for a process that keeps running between requests.
    pub async fn refresh_busy_links(&self) {
        let mut pace = tokio::time::interval(REFRESH_EVERY);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        for key in self.links.ageing.take() {
            if !self.links.entries.peek(&key).is_some_and(|cached| cached.is_ageing.load(Relaxed)) {
                continue;
            }
            pace.tick().await;
            // The link's next visitor will meet the failure, and report it.
            if self.reload(&key).await.is_err() {
                return;
            }
        }
    }

    async fn reload(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        // Boxed, so that the SDK's large futures are not moved about by those who only wait.
        self.links.loads.share(key, || Box::pin(self.load(key))).await
    }

    async fn load(&self, key: &LinkKey) -> Result<Arc<Cached>> {
        let read_at = self.moment();
        let cached = Arc::new(match self.store.link_state(key).await {
            Ok(state) => {
                state.iter().for_each(|state| self.ask_for_rescan(&state.link));
                let tag =
                    state.as_ref().and_then(|state| self.click_tag(&state.link).try_into().ok());
                Cached::new(state, tag, read_at, read_at)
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
        Ok((recent.revision <= Some(state.link.revision))
            .then(|| Cached::new(Some(state), tag, read_at, link_read_at)))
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
    options.title = None;
    options.campaign = None;
    options.external_id = None;
    options.tags = Vec::new();
    for decision in &mut state.decisions {
        decision.note = None;
        // A page says when it rests on Google's word.
        decision.evidence.truncate(1);
        decision.evidence.retain(|finding| finding.googles_advisory().is_some());
    }
    state
}
