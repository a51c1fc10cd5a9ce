//! What comes due for one link: a rescan, its expiry, or its purge.

use serde_json::json;
use shortfuse_core::audit::{Actor, Chain, Event, Record};
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::{Link, LinkState};
use shortfuse_core::pattern::Pattern;
use shortfuse_store::{Change, Clicked};

use crate::screen::Urgency;
use crate::{Error, RACE_ATTEMPTS, Result, Service};

#[derive(Clone, Copy)]
enum Errand<'a> {
    Due,
    Clicked,
    Listed(&'a Pattern),
}

impl Service {
    pub(super) async fn tend(&self, key: &LinkKey) -> Result<()> {
        self.look_after(key, Errand::Due).await
    }

    pub(super) async fn wake(&self, key: &LinkKey) -> Result<()> {
        self.look_after(key, Errand::Clicked).await
    }

    pub(super) async fn check_against(&self, key: &LinkKey, pattern: &Pattern) -> Result<()> {
        self.look_after(key, Errand::Listed(pattern)).await
    }

    async fn look_after(&self, key: &LinkKey, errand: Errand<'_>) -> Result<()> {
        for _ in 0..RACE_ATTEMPTS {
            let mut chain = self.store.chain(&key.to_string()).await?;
            let Some(mut state) = self.store.link(key).await? else { return Ok(()) };
            // Every region loads the feeds and finds this link, but only one writes it.
            if self.store.home(state.link.home).await?.region() != self.store.region() {
                return Ok(());
            }
            let (before, now, mut change) = (state.link.clone(), self.now(), Change::default());
            let is_live = before.deleted_at.is_none();

            let urgency = match errand {
                Errand::Listed(pattern) => {
                    pattern.covers_link(&before).then_some(Urgency::FeedsOnly)
                }
                Errand::Due | Errand::Clicked => {
                    if matches!(errand, Errand::Clicked) {
                        change.delete(&Clicked { link: key.clone(), home: before.home, at: now });
                        state.link.scans.plan_weekly();
                    }
                    self.expire_or_purge(&mut state, &mut change, &mut chain).await?;
                    state.link.scans.next.is_some_and(|at| at <= now).then_some(Urgency::Background)
                }
            };
            let mut decided = None;
            if let Some(urgency) = urgency.filter(|_| is_live) {
                let owner = self.known_owner(&before.owner).await?;
                let screening = self.screen(&owner, &before.destinations(), urgency).await?;
                decided = self.act_on(&screening, &mut state, &mut change, &mut chain).await?;
                if matches!(urgency, Urgency::Background) {
                    state.link.scans.record(now, screening.verdict.is_complete());
                } else if !screening.verdict.is_complete() {
                    return Err(Error::Unavailable("the feeds could not be read".to_owned()));
                }
            }
            if before.scans.pending && !state.link.scans.pending {
                change.insert(&self.housekeeping_record(&mut chain, "link.reviewed"));
            }
            if state.link != before {
                change
                    .save_link(Some(&before), &Link { version: before.version + 1, ..state.link });
            }
            if self.store.commit(&change).await?.is_done() {
                if let Some(decision) = decided {
                    self.confirm(decision).await;
                }
                return Ok(());
            }
        }
        Err(Error::Contended)
    }

    async fn expire_or_purge(
        &self,
        state: &mut LinkState,
        change: &mut Change,
        chain: &mut Chain,
    ) -> Result<()> {
        let (link, now) = (&mut state.link, self.now());
        if link.destination.is_some() && link.restorable_until().is_some_and(|end| end <= now) {
            self.erase_content(&link.key).await?;
            link.purge();
            change.insert(&self.housekeeping_record(chain, "link.purged"));
        } else if link.is_expired(now) && !link.expiry_recorded {
            link.expiry_recorded = true;
            change.insert(&self.housekeeping_record(chain, "link.expired"));
        }
        Ok(())
    }

    /// The evidence of a decision stays: it is the record of why a link was blocked.
    async fn erase_content(&self, key: &LinkKey) -> Result<()> {
        let (records, scans) =
            (self.store.audit_trail(&key.to_string()).await?, self.store.scans(key, 1000).await?);
        for records in records.chunks(50) {
            let mut change = Change::default();
            for record in records.iter().filter(|record| record.content.is_some()) {
                change.replace(record, &Record { content: None, ..record.clone() });
            }
            self.commit_unconditional(&change).await?;
        }
        for scans in scans.chunks(50) {
            let mut change = Change::default();
            scans.iter().for_each(|scan| _ = change.delete(scan));
            self.commit_unconditional(&change).await?;
        }
        Ok(())
    }

    fn housekeeping_record(&self, chain: &mut Chain, action: &str) -> Record {
        chain.append(Event::new(action, &Actor::system("rescan"), self.now(), json!({})), None)
    }
}
