//! Marks a wide decision on each link that it covers, and then takes it out of the deny-set.
//!
//! The deny-set enforces the decision all the while, so nothing here is urgent. The entry goes only
//! after a whole pass, a minute after the one before, has found nothing left to mark.

use std::collections::HashMap;

use serde_json::json;
use shortfuse_core::{
    audit::{Actor, Event},
    decision::{Decision, Target},
    ids::{DecisionId, LinkKey},
    jobs::{FanOut, Job},
};
use shortfuse_store::{Change, Page};

use super::{SECOND_PASS_SECONDS, Worker, page_after};
use crate::{Error, Result};

const LINKS_PER_PAGE: usize = 200;

impl Worker {
    pub(super) async fn fan_out(&self, job: FanOut) -> Result<()> {
        let store = &self.service.store;
        let file = store.decision(&job.decision).await?.ok_or(Error::NotFound("decision"))?;
        let (decision, page) = (&file.decision, page_after(job.after.as_deref(), LINKS_PER_PAGE));
        let Page { items: links, next } = match decision.lifts() {
            Some(lifted) => store.links_marked_by(lifted, &page).await?,
            None => store.links_under(&decision.target, &page).await?,
        };
        let mut marked = job.marked;
        if file.lift.is_none() {
            marked += self.mark(decision, links.clone()).await?;
        }
        // A lift's own fan-out may have passed these links before they were marked.
        if let Some(lift) = store.decision(&job.decision).await?.and_then(|file| file.lift) {
            let (to_lift, _) = store.split_by_mark(links, &job.decision).await?;
            return Ok(store.mark_all(&to_lift, &lift, self.service.now()).await?);
        }

        let (following, delay) = match (next, job.earlier) {
            (Some(next), _) => (FanOut { after: Some(next.token()), marked, ..job }, 0),
            (None, Some(total)) if marked == 0 => return self.retire(decision, total).await,
            (None, earlier) => (
                FanOut {
                    earlier: Some(earlier.unwrap_or(0) + marked),
                    ..FanOut::start(job.decision)
                },
                SECOND_PASS_SECONDS,
            ),
        };
        Ok(self.jobs.send(vec![Job::FanOut(following)], delay).await?)
    }

    /// Returns how many of `links` were newly marked.
    async fn mark(&self, decision: &Decision, links: Vec<LinkKey>) -> Result<u64> {
        let store = &self.service.store;
        let (_, mut unmarked) = store.split_by_mark(links, &decision.id).await?;
        if let (Target::Destinations(pattern), None) = (&decision.target, decision.lifts()) {
            let mut links = store.bare_links(&unmarked).await?;
            links.retain(|link| {
                link.destination.as_ref().is_some_and(|destination| pattern.covers(destination))
            });
            unmarked = links.iter().map(|link| link.key.clone()).collect();
            if decision.is_block() {
                // Queued before the marks are written, since a retry passes over marked links.
                let one_per_owner: HashMap<_, _> =
                    links.into_iter().map(|link| (link.owner, link.key)).collect();
                self.tell_owners(one_per_owner.into_values().collect(), &decision.id).await?;
            }
        }
        store.mark_all(&unmarked, decision, self.service.now()).await?;
        Ok(unmarked.len() as u64)
    }

    async fn tell_owners(&self, links: Vec<LinkKey>, decision: &DecisionId) -> Result<()> {
        let jobs = links
            .into_iter()
            .map(|link| Job::Blocked { link, decision: decision.clone() })
            .collect();
        Ok(self.jobs.send(jobs, 0).await?)
    }

    async fn retire(&self, decision: &Decision, links: u64) -> Result<()> {
        let service = &self.service;
        let plan = || async {
            let is_entered =
                service.deny_set().await?.entries().any(|entry| entry.id == decision.id);
            let mut change = Change::default();
            change.retire(service.store.region(), decision);
            let details = json!({ "decision": decision.id, "links": links });
            Ok((
                (),
                is_entered.then(|| {
                    (
                        change,
                        Event::new(
                            "decision.applied",
                            &Actor::system("rescan"),
                            service.now(),
                            details,
                        ),
                    )
                }),
            ))
        };
        service.audited(&decision.subject(), plan).await
    }
}
