//! Rate limits, counted in the store so that all Lambda environments share them.

use futures::future::{join_all, try_join_all};
use shortfuse_core::{account::Owner, destination::Destination, limits::Quota, network::Network};

use crate::{Error, Result, Service};

impl Service {
    pub(crate) async fn limit_write(
        &self,
        owner: &Owner,
        network: Network,
        destination: Option<&Destination>,
    ) -> Result<()> {
        match self.settings.rate_limits {
            Some(limits) => self.charge(&limits.for_write(owner, network, destination)).await,
            None => Ok(()),
        }
    }

    /// Counts one request against all of `quotas` in one round trip, or against none.
    pub(crate) async fn charge(&self, quotas: &[Quota]) -> Result<()> {
        let now = self.now();
        let counts =
            try_join_all(quotas.iter().map(|quota| self.store.count(quota, 1, now))).await?;
        let (passed, within): (Vec<_>, Vec<_>) =
            quotas.iter().zip(counts).partition(|(quota, count)| *count > quota.limit.into());
        let Some((quota, _)) = passed.into_iter().max_by_key(|(quota, _)| quota.window_end(now))
        else {
            return Ok(());
        };

        // Else a refused account could use up its neighbours' share. A refund that fails errs on the strict side.
        join_all(within.into_iter().map(|(quota, _)| self.store.count(quota, -1, now))).await;
        metrics::counter!("RateLimited").increment(1);
        Err(Error::RateLimited {
            subject: quota.subject.clone(),
            limit: quota.limit,
            window_seconds: quota.window_seconds,
            retry_after_seconds: quota.retry_after_seconds(now),
        })
    }
}
