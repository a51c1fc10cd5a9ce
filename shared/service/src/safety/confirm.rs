//! Takes a decision to every region. Replication would too, but with no bound on when.

use futures::future::join_all;
use shortfuse_core::decision::Decision;
use shortfuse_store::{Change, Confirmation, DecisionFile, Store};

use crate::Service;

impl Service {
    /// Call it after the commit in this region.
    pub(crate) async fn confirm(&self, decision: Decision) -> DecisionFile {
        metrics::counter!("Decisions").increment(1);
        self.spread(self.store.decision_file(decision, None, Vec::new())).await
    }

    /// Tries each region that has not confirmed.
    pub(crate) async fn spread(&self, file: DecisionFile) -> DecisionFile {
        let DecisionFile { decision, lift, mut confirmations, unconfirmed } = file;
        let regions = self
            .store
            .everywhere()
            .filter(|store| unconfirmed.iter().any(|name| name == store.region()));
        let confirmed = join_all(regions.map(|region| self.confirm_in(region, &decision))).await;
        confirmations.extend(confirmed.into_iter().flatten());
        confirmations.sort_by(|a, b| a.region.cmp(&b.region));
        self.store.decision_file(decision, lift, confirmations)
    }

    async fn confirm_in(&self, store: Store, decision: &Decision) -> Option<Confirmation> {
        let region = store.region();
        if region != self.store.region()
            && let Err(error) = self
                .at(store.clone())
                .commit_unconditional(Change::default().decide(region, decision))
                .await
        {
            tracing::error!(%error, region, decision = %decision.id, "a region did not confirm a decision");
            metrics::counter!("Unconfirmed").increment(1);
            return None;
        }
        // The deadline counts from when every later read there sees the decision.
        let confirmed_at = self.now();
        let confirmation = Confirmation {
            decision: decision.id.clone(),
            region: region.to_owned(),
            confirmed_at,
            stops_by: self.settings.budget.stops_by(confirmed_at),
            others: store.elsewhere().map(|other| other.region().to_owned()).collect(),
        };
        if let Err(error) = self.store.save(None, &confirmation).await {
            tracing::error!(%error, decision = %decision.id, "a decision is in force, but its receipt was not stored");
        }
        Some(confirmation)
    }
}
