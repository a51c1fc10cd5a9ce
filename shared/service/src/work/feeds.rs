//! Keeps the stored feeds current, and finds the live links that a new entry covers.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use shortfuse_core::decision::Target;
use shortfuse_core::destination::is_on_domain;
use shortfuse_core::digest::sha256_hex;
use shortfuse_core::jobs::Job;
use shortfuse_core::pattern::{Pattern, Reach};
use shortfuse_core::world::is_within;
use shortfuse_reputation::feed::{self, Entry, Feed, FeedSpec};
use shortfuse_store::{Bucket, Change, FeedStatus, Packed, Page};

use super::{LINKS_PER_JOB, SECOND_PASS_SECONDS, Worker, each, page_after};
use crate::{Error, Result};

/// URLhaus asks for at least five minutes between downloads.
const REFRESH_EVERY: SignedDuration = SignedDuration::from_mins(5);
/// Ten such messages fit one SQS batch, even with the longest URLs.
const BYTES_PER_JOB: usize = 16_000;
const MOST_OWN_ENTRIES: usize = 10;

impl Worker {
    pub(super) async fn sweep_feeds(&self) -> Result<()> {
        let (statuses, now) = (self.service.store.feed_statuses().await?, self.service.now());
        // A feed that is stored but no longer configured is refreshed to nothing.
        let names: HashSet<_> = self
            .feeds
            .iter()
            .map(|feed| &feed.name)
            .chain(statuses.iter().map(|status| &status.name))
            .collect();
        let is_current = |name: &String| {
            statuses.iter().any(|status| {
                status.name == *name && is_within(status.attempted_at, REFRESH_EVERY, now)
            })
        };
        let jobs = names
            .into_iter()
            .filter(|name| !is_current(name))
            .map(|name| Job::RefreshFeed { name: name.clone() })
            .collect();
        let ages = statuses.iter().map(|status| {
            status
                .succeeded_at
                .map_or(f64::from(u32::MAX), |at| now.duration_since(at).as_secs_f64())
        });
        let own_entries = statuses.iter().map(|status| status.own_entries.len()).sum::<usize>();
        metrics::histogram!("OwnDomainEntries").record(own_entries as f64);
        metrics::histogram!("StalestFeedSeconds").record(ages.fold(0.0, f64::max));
        Ok(self.jobs.send(jobs, 0).await?)
    }

    /// The period is longer than a function runs, so of several such jobs only one goes ahead.
    pub(super) async fn refresh_feed_if_due(&self, name: &str) -> Result<()> {
        let stored = self.stored_status(name).await?;
        if !stored
            .as_ref()
            .is_some_and(|status| is_within(status.attempted_at, REFRESH_EVERY, self.service.now()))
        {
            self.refresh(name, stored).await?;
        }
        Ok(())
    }

    pub async fn refresh_feed(&self, name: &str) -> Result<FeedStatus> {
        self.refresh(name, self.stored_status(name).await?).await
    }

    async fn stored_status(&self, name: &str) -> Result<Option<FeedStatus>> {
        Ok(self.service.store.feed_statuses().await?.into_iter().find(|status| status.name == name))
    }

    /// An empty or broken download leaves the last good one in force, and shows in the status.
    async fn refresh(&self, name: &str, stored: Option<FeedStatus>) -> Result<FeedStatus> {
        let now = self.service.now();
        let fresh = FeedStatus { name: name.to_owned(), ..FeedStatus::default() };
        let mut status = self
            .save_status(
                stored.as_ref(),
                FeedStatus { attempted_at: now, ..stored.clone().unwrap_or(fresh) },
            )
            .await?;
        let Some(spec) = self.feeds.iter().find(|feed| feed.name == name) else {
            self.store_entries(name, Vec::new(), false).await?;
            self.service.commit_unconditional(Change::default().delete(&status)).await?;
            return Ok(status);
        };

        let outcome = match download(spec, status.digest.clone()).await {
            Err(error) => {
                tracing::warn!(feed = name, error, "keeping the last good copy of a feed");
                metrics::counter!("FeedFailures").increment(1);
                FeedStatus { error: Some(error), ..status.clone() }
            }
            Ok(None) => FeedStatus { error: None, succeeded_at: Some(now), ..status.clone() },
            Ok(Some((digest, Feed { entries, unreadable, .. }))) => {
                // Without a digest, an earlier run stopped halfway and may not have searched for all that it stored.
                let all_are_new = status.digest.is_none();
                status = self
                    .save_status(Some(&status), FeedStatus { digest: None, ..status.clone() })
                    .await?;
                let (count, unreadable) = (entries.len() as u64, unreadable as u64);
                let own_entries = self.own_entries(&entries).await?;
                self.store_entries(name, entries, all_are_new).await?;
                FeedStatus {
                    own_entries,
                    entries: count,
                    unreadable,
                    digest: Some(digest),
                    error: None,
                    succeeded_at: Some(now),
                    ..status.clone()
                }
            }
        };
        self.save_status(Some(&status), outcome).await
    }

    /// Browsers and mail filters that use a feed will soon distrust a short domain that it lists.
    async fn own_entries(&self, entries: &[Entry]) -> Result<Vec<String>> {
        self.service.refresh_domains().await?;
        let hosts = self.service.own_hosts();
        let is_ours = |Pattern { reach, host, .. }: &Pattern| {
            hosts.iter().any(|own| own == host || *reach == Reach::Host && is_on_domain(own, host))
        };
        let patterns = entries.iter().map(|entry| &entry.pattern);
        Ok(patterns
            .filter(|pattern| is_ours(pattern))
            .take(MOST_OWN_ENTRIES)
            .map(ToString::to_string)
            .collect())
    }

    async fn save_status(&self, old: Option<&FeedStatus>, new: FeedStatus) -> Result<FeedStatus> {
        let new = FeedStatus { version: new.version + 1, ..new };
        let saved = self.service.store.commit(Change::default().save(old, &new)).await?;
        if saved.is_done() { Ok(new) } else { Err(Error::Contended) }
    }

    /// Stores first and searches after, so that a link made in between is refused at its creation.
    async fn store_entries(
        &self,
        name: &str,
        entries: Vec<Entry>,
        all_are_new: bool,
    ) -> Result<()> {
        let store = &self.service.store;
        let old = store.feed_buckets(name).await?;
        let mut buckets: HashMap<Bucket, Vec<Packed>> =
            old.keys().map(|bucket| (*bucket, Vec::new())).collect();
        let mut added = Vec::new();
        for Entry { pattern, score, threat } in entries {
            let (bucket, packed) = Bucket::pack(&pattern, score, threat as u8);
            buckets.entry(bucket).or_default().push(packed);
            if all_are_new || old.get(&bucket).is_none_or(|old| old.binary_search(&packed).is_err())
            {
                added.push(pattern);
            }
        }
        for entries in buckets.values_mut() {
            entries.sort_unstable();
            entries.dedup();
        }
        let changed = buckets.iter().filter(|(bucket, entries)| old.get(bucket) != Some(entries));
        let writes: Vec<_> = changed
            .map(|(bucket, entries)| Box::pin(store.set_feed_bucket(name, *bucket, entries)))
            .collect();
        stream::iter(writes).buffer_unordered(16).try_collect::<()>().await?;

        let (mut jobs, mut patterns, mut bytes) = (Vec::new(), Vec::new(), 0);
        for pattern in added {
            bytes += 40 + pattern.host.len() + pattern.path.len();
            patterns.push(pattern);
            if bytes > BYTES_PER_JOB {
                jobs.push(Job::FindListed { patterns: std::mem::take(&mut patterns), again: true });
                bytes = 0;
            }
        }
        jobs.extend((!patterns.is_empty()).then_some(Job::FindListed { patterns, again: true }));
        Ok(self.jobs.send(jobs, 0).await?)
    }

    pub(super) async fn find_listed(&self, patterns: Vec<Pattern>, again: bool) -> Result<()> {
        let with_links = self.service.store.with_links(patterns.clone()).await?;
        self.jobs
            .send(
                with_links
                    .into_iter()
                    .map(|pattern| Job::CheckListed { pattern, after: None })
                    .collect(),
                0,
            )
            .await?;
        if again {
            self.jobs
                .send(vec![Job::FindListed { patterns, again: false }], SECOND_PASS_SECONDS)
                .await?;
        }
        Ok(())
    }

    pub(super) async fn check_listed(&self, pattern: Pattern, after: Option<String>) -> Result<()> {
        let (target, page) =
            (Target::Destinations(pattern.clone()), page_after(after.as_deref(), LINKS_PER_JOB));
        let Page { items, next } = self.service.store.links_under(&target, &page).await?;
        each(items.iter().map(|link| self.service.check_against(link, &pattern))).await?;
        let following = next.map(|next| Job::CheckListed { pattern, after: Some(next.token()) });
        Ok(self.jobs.send(Vec::from_iter(following), 0).await?)
    }
}

/// The feed and its digest, or `None` if that is the digest already known.
async fn download(
    spec: &FeedSpec,
    known: Option<String>,
) -> Result<Option<(String, Feed)>, String> {
    let bytes = spec.download().await.map_err(|error| error.to_string())?;
    let parsing = tokio::task::spawn_blocking(move || {
        let digest = Some(sha256_hex(&bytes)).filter(|digest| Some(digest) != known.as_ref());
        digest.map(|digest| Ok((digest, feed::parse(&bytes)?))).transpose()
    });
    parsing
        .await
        .map_err(|error| error.to_string())?
        .map_err(|error: feed::FeedError| error.to_string())
}
