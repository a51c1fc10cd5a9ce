//! Marks a wide decision on each link that it covers, and then takes it out of the deny-set.
//!
//! The deny-set enforces the decision all the while, so nothing here is urgent. The entry goes only
//! after a whole pass, a minute after the one before, has found nothing left to mark.
//!
//! Replication could carry the entry's removal ahead of the marks, or a link behind both. So a pass
//! searches every region's index, and writes each mark to every region itself.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;
use shortfuse_core::audit::{Actor, Event};
use shortfuse_core::decision::{Decision, Target};
use shortfuse_core::ids::{DecisionId, LinkKey};
use shortfuse_core::jobs::{FanOut, Job};
use shortfuse_core::link::Link;
use shortfuse_store::{Change, Page, Store};

use super::spread::RETRY_SECONDS;
use super::{SECOND_PASS_SECONDS, Worker, page_after};
use crate::webhooks::Happening;
use crate::{Error, Result};

const LINKS_PER_PAGE: usize = 200;

impl Worker {
    pub(super) async fn fan_out(&self, job: FanOut) -> Result<()> {
        match self.fan_out_page(job.clone()).await {
            Err(Error::Unavailable(cause)) if !self.service.store.is_alone() => {
                tracing::warn!(cause, decision = %job.decision, "a fan-out waits for a region");
                Ok(self.jobs.send(vec![Job::FanOut(job)], RETRY_SECONDS).await?)
            }
            result => result,
        }
    }

    async fn fan_out_page(&self, job: FanOut) -> Result<()> {
        let store = &self.service.store;
        let file = store.decision(&job.decision).await?.ok_or(Error::NotFound("decision"))?;
        let mut regions = store
            .everywhere()
            .skip_while(|one| job.region.as_ref().is_some_and(|name| name != one.region()));
        let Some(searched) = regions.next() else {
            // The region has been taken out of service meanwhile.
            return Ok(self.jobs.send(vec![Job::FanOut(FanOut::start(job.decision))], 0).await?);
        };
        let next_region = regions.next().map(|one| one.region().to_owned());
        drop(regions);
        let (decision, page) = (&file.decision, page_after(job.after.as_deref(), LINKS_PER_PAGE));
        let Page { items: links, next } = match decision.lifts() {
            Some(lifted) => searched.links_marked_by(lifted, &page).await?,
            None => searched.links_under(&decision.target, &page).await?,
        };
        let mut marked = job.marked;
        if file.lift.is_none() {
            marked += self.mark(&searched, decision, &links).await?;
        }
        // A lift's own fan-out may have passed these links before they were marked.
        if let Some(lift) = store.decision(&job.decision).await?.and_then(|file| file.lift) {
            for region in store.everywhere() {
                let (to_lift, _) = region.split_by_mark(links.clone(), &job.decision).await?;
                region.mark_all(&to_lift, &lift, self.service.now()).await?;
            }
            // A write to a region that was late can have put the entry back.
            return self.retire(decision, 0).await;
        }
        let (following, delay) = match (next, next_region, job.earlier) {
            (Some(next), ..) => (FanOut { after: Some(next.token()), marked, ..job }, 0),
            (None, region @ Some(_), _) => (FanOut { region, after: None, marked, ..job }, 0),
            (None, None, Some(total)) if marked == 0 => return self.retire(decision, total).await,
            (None, None, earlier) => (
                FanOut {
                    earlier: Some(earlier.unwrap_or(0) + marked),
                    ..FanOut::start(job.decision)
                },
                SECOND_PASS_SECONDS,
            ),
        };
        Ok(self.jobs.send(vec![Job::FanOut(following)], delay).await?)
    }

    /// Returns how many of `links`, which were found in `searched`, lacked the mark in some region.
    async fn mark(&self, searched: &Store, decision: &Decision, links: &[LinkKey]) -> Result<u64> {
        let mut lacking = Vec::new();
        for region in self.service.store.everywhere() {
            lacking.push((region.split_by_mark(links.to_vec(), &decision.id).await?.1, region));
        }
        let mut unmarked: HashSet<_> =
            lacking.iter().flat_map(|(links, _)| links).cloned().collect();
        let keys: Vec<_> = links.iter().filter(|link| unmarked.contains(link)).cloned().collect();
        let mut links = searched.bare_links(&keys).await?;
        let pattern = match (&decision.target, decision.lifts()) {
            (Target::Destinations(pattern), None) => Some(pattern),
            _ => None,
        };
        links.retain(|link| pattern.is_none_or(|pattern| pattern.covers_link(link)));
        self.announce(decision, &links).await?;
        if pattern.is_some() {
            unmarked = links.iter().map(|link| link.key.clone()).collect();
            if decision.is_block() {
                // Queued before the marks are written, since a retry passes over marked links.
                let one_per_owner: BTreeMap<_, _> =
                    links.into_iter().map(|link| (link.owner, link.key)).collect();
                self.tell_owners(one_per_owner.into_values().collect(), &decision.id).await?;
            }
        }
        for (mut links, region) in lacking {
            links.retain(|link| unmarked.contains(link));
            region.mark_all(&links, decision, self.service.now()).await?;
        }
        Ok(unmarked.len() as u64)
    }

    async fn announce(&self, decision: &Decision, links: &[Link]) -> Result<()> {
        let (mut webhooks, mut deliveries) = (BTreeMap::new(), Vec::new());
        for link in links {
            if !webhooks.contains_key(&link.owner) {
                webhooks.insert(&link.owner, self.service.store.webhooks(&link.owner).await?);
            }
            deliveries
                .extend(Happening::of(decision, &link.key).deliveries(&webhooks[&link.owner]));
        }
        Ok(self.webhooks.send(deliveries, 0).await?)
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
        service.audited(&decision.subject(), plan).await?;
        for region in service.store.elsewhere() {
            let mut change = Change::default();
            service
                .at(region.clone())
                .commit_unconditional(change.retire(region.region(), decision))
                .await?;
        }
        Ok(())
    }
}
