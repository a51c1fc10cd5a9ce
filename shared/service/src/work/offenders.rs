//! What follows a block for the link's owner: a notice, a strike, and after too many a suspension.

use std::collections::HashSet;

use jiff::SignedDuration;
use shortfuse_core::audit::Actor;
use shortfuse_core::decision::{self, Action, Target};
use shortfuse_core::ids::{DecisionId, LinkKey, OwnerId};
use shortfuse_core::jobs::{News, Notice};
use shortfuse_core::world::days;
use shortfuse_store::{Change, Strike};

use super::Worker;
use crate::Result;

const STRIKES_COUNT_FOR: SignedDuration = days(30);

impl Worker {
    pub(super) async fn after_block(&self, link: &LinkKey, id: &DecisionId) -> Result<()> {
        let service = &self.service;
        let Some(state) = service.current_link(link).await? else { return Ok(()) };
        let Some(file) = service.store.decision(id).await? else { return Ok(()) };
        if !decision::in_force(&state.decisions).any(|decision| decision.id == *id) {
            return Ok(());
        }
        let (block, owner) = (file.decision, state.link.owner);
        // One feed entry is one incident, however many links lead to it.
        let incident = block
            .evidence
            .first()
            .map_or_else(|| block.id.to_string(), |finding| finding.entry.clone());
        let maybe_others = block.is_wide() || !block.evidence.is_empty();
        let news = News::Blocked { link: link.clone(), reason: block.reason, maybe_others };
        self.notices
            .send(vec![Notice { owner: owner.clone(), incident: incident.clone(), news }], 0)
            .await?;

        // A legal order says nothing about the owner's conduct.
        if !block.legal {
            service
                .store
                .primary()
                .put(&Strike {
                    owner: owner.clone(),
                    incident,
                    link: link.clone(),
                    decision: block.id,
                    at: block.at,
                })
                .await?;
            self.suspend_if_due(&owner).await?;
        }
        Ok(())
    }

    async fn suspend_if_due(&self, owner: &OwnerId) -> Result<()> {
        let service = &self.service.at_primary();
        let (threshold, now) = (service.settings.suspend_after, service.now());
        if threshold == 0 || *owner == OwnerId::operators() {
            return Ok(());
        }
        // In the owner's chain, so that jobs which run side by side suspend it once.
        let plan = || async {
            let (record, pardon) =
                (service.owner_record(owner).await?, service.store.pardon(owner).await?);
            let counts = |strike: &Strike| {
                now.duration_since(strike.at) <= STRIKES_COUNT_FOR
                    && pardon.as_ref().is_none_or(|pardon| strike.at > pardon.at)
            };
            let links: HashSet<_> = record
                .strikes
                .iter()
                .filter(|(strike, stands)| *stands && counts(strike))
                .map(|(strike, _)| &strike.link)
                .collect();
            if links.len() < threshold || record.suspension.is_some() || !record.owner.auto_suspend
            {
                return Ok((None, None));
            }
            let reason =
                format!("{threshold} or more of this account's links were blocked within 30 days");
            let suspension = service.new_decision(
                Action::Block,
                Target::Owner(owner.clone()),
                reason,
                &Actor::system("offenders"),
            );
            service.ensure_room(&suspension).await?;
            let mut change = Change::default();
            change.decide(service.store.region(), &suspension);
            let event = suspension.event();
            Ok((Some(suspension), Some((change, event))))
        };
        if let Some(suspension) = service.audited(owner.as_str(), plan).await? {
            service.confirm(suspension).await;
        }
        Ok(())
    }
}
