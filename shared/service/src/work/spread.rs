//! Sees a decision through: to every region, on to its fan-out, and to a measurement of its effect.

use shortfuse_core::ids::DecisionId;
use shortfuse_core::jobs::{FanOut, Job};

use super::Worker;
use crate::{Error, Result};

/// While a region is out of reach. The job is queued anew, since failing would soon bury it.
pub(super) const RETRY_SECONDS: u16 = 10;
/// Long enough for a redirect that missed the deadline to be logged and counted.
const OBSERVE_AFTER_SECONDS: u16 = 180;

impl Worker {
    pub(super) async fn spread(&self, decision: DecisionId) -> Result<()> {
        let file =
            self.service.store.decision(&decision).await?.ok_or(Error::NotFound("decision"))?;
        let file = self.service.spread(file).await;
        if !file.unconfirmed.is_empty() {
            return Ok(self.jobs.send(vec![Job::Spread { decision }], RETRY_SECONDS).await?);
        }
        // Only now can no region make another link that the fan-out would miss.
        if file.decision.is_wide() {
            self.jobs.send(vec![Job::FanOut(FanOut::start(decision))], 0).await?;
        } else if file.decision.is_block() {
            // A wide block is not measured: a link that is reinstated by itself would count against it.

            self.jobs.send(vec![Job::Observe { decision }], OBSERVE_AFTER_SECONDS).await?;
        }
        Ok(())
    }

    pub(super) async fn observe(&self, decision: &DecisionId) -> Result<()> {
        let file =
            self.service.store.decision(decision).await?.ok_or(Error::NotFound("decision"))?;
        let observed = self.service.observe(&file, None).await?;
        if let Some(last) = observed.and_then(|observed| observed.last_redirect_at) {
            let seconds = last.duration_since(file.decision.at).as_secs_f64().max(0.0);
            tracing::info!(%decision, seconds, "the last redirect after a block");
            metrics::histogram!("TakedownSeconds").record(seconds);
        }
        Ok(())
    }
}
