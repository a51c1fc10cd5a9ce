//! The background work: sweeps that find what is due, and the jobs that they queue. Every job can be
//! repeated without harm.

mod days;
mod fan_out;
mod feeds;
mod offenders;
mod spread;
mod tend;

use std::sync::Arc;

use shortfuse_clicks::rows::Subject;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::jobs::Job;
use shortfuse_reputation::feed::FeedSpec;
use shortfuse_store::{Page, PageRequest, Queue};

use crate::{Result, Service};

/// Indexes catch up, and requests in flight end, well within this.
const SECOND_PASS_SECONDS: u16 = 60;
const LINKS_PER_JOB: usize = 25;
/// Enough for a minute of the peak load's rescans, twice over. The rest waits for the next sweep.
const MOST_PER_SWEEP: usize = 50_000;

pub struct Worker {
    pub service: Arc<Service>,
    pub jobs: Arc<dyn Queue>,
    pub notices: Arc<dyn Queue>,
    pub webhooks: Arc<dyn Queue>,
    pub feeds: Vec<FeedSpec>,
}

impl Worker {
    /// Runs every minute.
    pub async fn sweep(&self) -> Result<()> {
        let (store, now) = (&self.service.store, self.service.now());
        self.sweep_feeds().await?;
        for home in store.slots_at_home().await? {
            self.queue_all(
                |page| async move { store.due_links(home, now, &page).await },
                |links| Job::Tend { links },
            )
            .await?;
            self.queue_all(
                |page| async move { store.clicked_links(home, now, &page).await },
                |links| Job::Wake { links },
            )
            .await?;
        }
        if store.base().region() == store.region() {
            self.sweep_days().await?;
        }

        let waited = store
            .oldest_review(now)
            .await?
            .map_or(0, |review| now.duration_since(review.opened_at).as_secs());
        // Not gauges: an environment would repeat a gauge's last value with every later invocation.
        metrics::histogram!("OldestReviewSeconds").record(waited as f64);
        metrics::histogram!("DenySetEntries")
            .record(self.service.deny_set().await?.entries().count() as f64);
        Ok(())
    }

    pub async fn run(&self, job: Job) -> Result<()> {
        match job {
            Job::Tend { links } => each(links.iter().map(|link| self.service.tend(link))).await,
            Job::Wake { links } => each(links.iter().map(|link| self.service.wake(link))).await,
            Job::RefreshFeed { name } => self.refresh_feed_if_due(&name).await,
            Job::FindListed { patterns, again } => self.find_listed(patterns, again).await,
            Job::CheckListed { pattern, after } => self.check_listed(pattern, after).await,
            Job::SumDays { days } => {
                each(days.into_iter().map(|(subject, day)| self.sum_day(Subject(subject), day)))
                    .await
            }
            Job::Spread { decision } => self.spread(decision).await,
            Job::FanOut(page) => self.fan_out(page).await,
            Job::Observe { decision } => self.observe(&decision).await,
            Job::Blocked { link, decision } => self.after_block(&link, &decision).await,
        }
    }

    async fn queue_all<F>(
        &self,
        list: impl Fn(PageRequest) -> F,
        job: fn(Vec<LinkKey>) -> Job,
    ) -> Result<()>
    where
        F: Future<Output = shortfuse_store::Result<Page<LinkKey>>>,
    {
        let (mut page, mut queued) = (PageRequest::first(2000), 0);
        loop {
            let Page { items, next } = list(page.clone()).await?;
            self.jobs
                .send(items.chunks(LINKS_PER_JOB).map(|links| job(links.to_vec())).collect(), 0)
                .await?;
            queued += items.len();
            if next.is_none() || queued >= MOST_PER_SWEEP {
                return Ok(());
            }
            page.after = next;
        }
    }
}

/// Runs all to their end, so that one bad link holds up no other, and then reports the first failure.
async fn each(tasks: impl Iterator<Item = impl Future<Output = Result<()>>>) -> Result<()> {
    futures::future::join_all(tasks).await.into_iter().collect()
}

fn page_after(token: Option<&str>, limit: usize) -> PageRequest {
    PageRequest { after: token.and_then(shortfuse_store::Cursor::parse), limit }
}
