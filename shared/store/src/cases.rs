//! What is known about one link beside its decisions: reviews, submissions and scans. And what is
//! known about its owner: strikes, and the notices sent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shortfuse_core::decision::Evidence;
use shortfuse_core::digest::fingerprint;
use shortfuse_core::ids::{DecisionId, LinkKey, OwnerId};
use shortfuse_core::reputation::Verdict;
use shortfuse_core::review::{Queue, Resolution, Review, Submission};
use shortfuse_core::world::{after, days};

use crate::index::{Entry, Listing};
use crate::item::{Key, codec, decode, sortable};
use crate::read::first_page;
use crate::{Index, Page, PageRequest, Result, Store, Stored, Table, links};

fn queue_name(queue: Queue) -> &'static str {
    match queue {
        Queue::Reports => "reports",
        Queue::Appeals => "appeals",
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Review")]
struct ReviewForm {
    queue: Queue,
    link: LinkKey,
    opened_at: Timestamp,
    submissions: u64,
    reporters: Vec<String>,
    reach: u64,
    latest_message: String,
    resolution: Option<Resolution>,
    version: u64,
}
codec!("review": Review as ReviewForm);

fn review_key(queue: Queue, link: &LinkKey) -> Key {
    Key::new(links::partition(link), format!("review#{}", queue_name(queue)))
}

impl Stored for Review {
    const TABLE: Table = Table::Safety;

    fn key(&self) -> Key {
        review_key(self.queue, &self.link)
    }

    fn index_entries(&self) -> Vec<Entry> {
        if self.resolution.is_some() {
            return Vec::new();
        }
        // Read backwards: the widest reach first, then the most reporters, then the oldest.
        let order = format!(
            "{:020}{:03}{:020}",
            self.reach,
            self.reporters.len(),
            i64::MAX - self.opened_at.as_millisecond().max(0)
        );
        vec![
            Entry::new(Index::Group, queue_name(self.queue), order),
            Entry::new(Index::Due, "reviews", sortable(self.opened_at)),
        ]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Submission")]
struct SubmissionForm {
    queue: Queue,
    link: LinkKey,
    id: String,
    message: String,
    at: Timestamp,
}
codec!("submission": Submission as SubmissionForm);

impl Stored for Submission {
    const TABLE: Table = Table::Safety;

    fn key(&self) -> Key {
        Key::new(
            links::partition(&self.link),
            format!("{}#{}#{}", queue_name(self.queue), sortable(self.at), self.id),
        )
    }

    fn expires_at(&self) -> Option<Timestamp> {
        Some(after(self.at, days(365)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict")]
struct VerdictForm {
    at: Timestamp,
    findings: Vec<Evidence>,
    clean: Vec<String>,
    unanswered: Vec<String>,
    skipped: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scan {
    pub link: LinkKey,
    #[serde(with = "VerdictForm")]
    pub verdict: Verdict,
}
codec!("scan": Scan as Scan);

impl Stored for Scan {
    const TABLE: Table = Table::Safety;

    fn key(&self) -> Key {
        Key::new(links::partition(&self.link), format!("scan#{}", sortable(self.verdict.at)))
    }

    fn expires_at(&self) -> Option<Timestamp> {
        Some(after(self.verdict.at, days(if self.verdict.findings.is_empty() { 30 } else { 365 })))
    }
}

/// One incident that blocked an owner's links, with one of those links.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Strike {
    pub owner: OwnerId,
    pub incident: String,
    pub link: LinkKey,
    pub decision: DecisionId,
    pub at: Timestamp,
}
codec!("strike": Strike as Strike);

impl Stored for Strike {
    const TABLE: Table = Table::Safety;

    fn key(&self) -> Key {
        Key::new(format!("owner#{}", self.owner), format!("strike#{}", fingerprint(&self.incident)))
    }

    fn expires_at(&self) -> Option<Timestamp> {
        Some(after(self.at, days(365)))
    }
}

/// When an analyst last ended an owner's suspension. Earlier strikes count no more.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pardon {
    pub owner: OwnerId,
    pub at: Timestamp,
}
codec!("pardon": Pardon as Pardon);

impl Stored for Pardon {
    const TABLE: Table = Table::Safety;

    fn key(&self) -> Key {
        Key::new(format!("owner#{}", self.owner), "pardon")
    }
}

/// Says that an owner has been told of an incident.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Told {
    pub owner: OwnerId,
    pub incident: String,
    pub at: Timestamp,
}
codec!("sent notice": Told as Told);

impl Stored for Told {
    const TABLE: Table = Table::Requests;

    fn key(&self) -> Key {
        Key::new(format!("notice#{}#{}", self.owner, fingerprint(&self.incident)), "sent")
    }

    fn expires_at(&self) -> Option<Timestamp> {
        Some(after(self.at, days(1)))
    }
}

impl Store {
    pub async fn review(&self, queue: Queue, link: &LinkKey) -> Result<Option<Review>> {
        self.get(review_key(queue, link)).await
    }

    pub async fn open_reviews(&self, queue: Queue, page: &PageRequest) -> Result<Page<Review>> {
        let page = self
            .list::<Review>(&Listing::newest_first(Table::Safety, queue_name(queue)), page)
            .await?;
        Ok(page.filter_map(|review| review.resolution.is_none().then_some(review)))
    }

    /// The open reviews of one queue, the oldest first.
    pub async fn reviews_by_age(
        &self,
        queue: Queue,
        now: Timestamp,
        page: &PageRequest,
    ) -> Result<Page<Review>> {
        let page = self.list::<Review>(&Listing::due(Table::Safety, "reviews", now), page).await?;
        Ok(page.filter_map(|review| {
            (review.queue == queue && review.resolution.is_none()).then_some(review)
        }))
    }

    /// The review that has waited longest, in either queue.
    pub async fn oldest_review(&self, now: Timestamp) -> Result<Option<Review>> {
        Ok(self
            .list(&Listing::due(Table::Safety, "reviews", now), &PageRequest::first(1))
            .await?
            .items
            .pop())
    }

    pub async fn submissions(
        &self,
        queue: Queue,
        link: &LinkKey,
        limit: usize,
    ) -> Result<Vec<Submission>> {
        self.newest_in(&links::partition(link), &format!("{}#", queue_name(queue)), limit).await
    }

    pub async fn scans(&self, link: &LinkKey, limit: usize) -> Result<Vec<Scan>> {
        self.newest_in(&links::partition(link), "scan#", limit).await
    }

    /// Newest first.
    pub async fn strikes(&self, owner: &OwnerId) -> Result<Vec<Strike>> {
        let mut strikes = self.all_in::<Strike>(&format!("owner#{owner}"), "strike#").await?;
        strikes.sort_by_key(|strike| std::cmp::Reverse(strike.at));
        Ok(strikes)
    }

    pub async fn pardon(&self, owner: &OwnerId) -> Result<Option<Pardon>> {
        self.get(Key::new(format!("owner#{owner}"), "pardon")).await
    }

    pub async fn was_told(&self, told: &Told) -> Result<bool> {
        Ok(self
            .get::<Told>(told.key())
            .await?
            .is_some_and(|earlier| earlier.expires_at() > Some(told.at)))
    }

    async fn newest_in<T: Stored>(&self, pk: &str, prefix: &str, limit: usize) -> Result<Vec<T>> {
        first_page(self.partition(T::TABLE, pk, prefix).scan_index_forward(false), limit)
            .await?
            .into_iter()
            .map(decode)
            .collect()
    }
}
