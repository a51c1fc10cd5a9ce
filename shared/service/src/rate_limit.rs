//! Rate limits, counted in the store so that all of a region's Lambda environments share them.

use futures::future::{join_all, try_join_all};
use shortfuse_core::account::Owner;
use shortfuse_core::destination::Destination;
use shortfuse_core::limits::Quota;
use shortfuse_core::network::Network;

use crate::{Error, Result, Service};

impl Service {
    pub(crate) async fn limit_write(
        &self,
        owner: &Owner,
        network: Network,
        destinations: &[&Destination],
    ) -> Result<()> {
        match self.settings.rate_limits {
            Some(limits) => self.charge(&limits.for_write(owner, network, destinations)).await,
            None => Ok(()),
        }
    }

    /// Refuses a write that is already known to be over a limit. A create runs its checks side by
    /// side, so without this a refused caller could still spend the paid look-ups.
    pub(crate) fn refuse_if_known_limited(
        &self,
        owner: &Owner,
        network: Network,
        destinations: &[&Destination],
    ) -> Result<()> {
        let (quotas, now) = (
            self.settings.rate_limits.map(|limits| limits.for_write(owner, network, destinations)),
            self.now(),
        );
        let spent = quotas
            .into_iter()
            .flatten()
            .find(|quota| self.spent_quotas.get(quota) == Some(quota.window_end(now)));
        spent.map_or(Ok(()), |quota| Err(refusal(&quota, now)))
    }

    /// Counts one request against all of `quotas` in one round trip, or against none.
    pub(crate) async fn charge(&self, quotas: &[Quota]) -> Result<()> {
        let now = self.now();
        let counts =
            try_join_all(quotas.iter().map(|quota| self.local.count(quota, 1, now))).await?;
        let (passed, within): (Vec<_>, Vec<_>) =
            quotas.iter().zip(counts).partition(|(quota, count)| *count > quota.limit.into());
        let Some((quota, _)) = passed.into_iter().max_by_key(|(quota, _)| quota.window_end(now))
        else {
            return Ok(());
        };

        // Else a refused account could use up its neighbours' share. A refund that fails errs on the strict side.
        join_all(within.into_iter().map(|(quota, _)| self.local.count(quota, -1, now))).await;
        self.spent_quotas.insert(quota.clone(), quota.window_end(now));
        Err(refusal(quota, now))
    }
}

fn refusal(quota: &Quota, now: jiff::Timestamp) -> Error {
    metrics::counter!("RateLimited").increment(1);
    let Quota { subject, limit, window_seconds } = quota.clone();
    Error::RateLimited {
        subject,
        limit,
        window_seconds,
        retry_after_seconds: quota.retry_after_seconds(now),
    }
}
