//! Tells each owner's catalog which of its links have new clicks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use shortfuse_clicks::audience::Kind;
use shortfuse_clicks::details::DetailedClick;
use shortfuse_core::base62;
use shortfuse_core::ids::{LinkKey, OwnerId};
use shortfuse_core::jobs::Upkeep;
use shortfuse_core::world::after;
use shortfuse_runtime::Error;
use shortfuse_store::ClickedLinks;

use crate::{Aggregator, Queues};

const LINKS_PER_NOTE: usize = 200;
/// One environment asks no more often than this for one owner's catalog.
const PAUSE: SignedDuration = SignedDuration::from_secs(30);

/// By owner: the links that people have clicked, and the time of the earliest click.
#[derive(Default)]
pub struct Touched(BTreeMap<String, (HashSet<String>, Timestamp)>);

impl Touched {
    pub fn add(&mut self, clicks: &[DetailedClick]) {
        for click in clicks.iter().map(|one| &one.click).filter(|one| one.kind == Kind::Person) {
            let owner = self.0.entry(click.owner.clone());
            let (links, since) = owner.or_insert((HashSet::new(), click.at));
            if !links.contains(&click.link) {
                links.insert(click.link.clone());
            }
            *since = click.at.min(*since);
        }
    }
}

impl Aggregator {
    /// To be called once the rows are written, since the job counts from those.
    pub(crate) async fn ask_for_recounts(&self, touched: Touched) -> Result<(), Error> {
        let Some(Queues { jobs, .. }) = &self.queues else { return Ok(()) };
        let mut notes = Vec::new();
        for (owner, (links, since)) in touched.0 {
            let Some(owner) = OwnerId::parse(&owner) else { continue };
            let links: Vec<_> = BTreeSet::from_iter(&links)
                .into_iter()
                .filter_map(|id| LinkKey::from_id(id))
                .collect();
            notes.extend(links.chunks(LINKS_PER_NOTE).map(|links| ClickedLinks {
                owner: owner.clone(),
                id: base62::random(12, self.world.entropy.as_ref()),
                links: links.to_vec(),
                since: since.as_second(),
            }));
        }
        self.store.put_each(&notes).await?;

        let now = self.world.clock.now();
        let mut by_delay = BTreeMap::<_, BTreeSet<_>>::new();
        for ClickedLinks { owner, .. } in notes {
            // A job that is still to come will find these notes too.
            let due = match self.recounts_due.get(&owner) {
                Some(last) if now < last => continue,
                last => last.map_or(now, |last| after(last, PAUSE).max(now)),
            };
            let seconds = due.duration_since(now).as_secs_f64().ceil() as u16;
            by_delay.entry(seconds).or_default().insert((owner, due));
        }
        for (seconds, owners) in by_delay {
            let job = |(owner, due)| Upkeep::Recount { owner, due };
            jobs.send(owners.iter().cloned().map(job).collect(), seconds).await?;
            owners.into_iter().for_each(|(owner, due)| self.recounts_due.insert(owner, due));
        }
        Ok(())
    }
}
