//! When a link is next due for work: a rescan, its expiry, or its purge.

use jiff::{SignedDuration, Timestamp};

use crate::{
    link::Link,
    world::{after, days},
};

/// Rescans that every new destination gets, counted from when it was set.
const EARLY_RESCANS: [SignedDuration; 2] = [SignedDuration::from_hours(1), days(1)];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scans {
    /// When the destination was set.
    pub since: Timestamp,
    pub last: Timestamp,
    pub next: Option<Timestamp>,
    /// No source has cleared the destination yet, so visitors see an interstitial.
    pub pending: bool,
}

impl Scans {
    pub fn starting(now: Timestamp) -> Self {
        Self { since: now, last: now, next: Some(after(now, EARLY_RESCANS[0])), pending: false }
    }
}

impl Link {
    /// The earliest time at which a sweep has something to do for this link.
    pub fn due_at(&self) -> Option<Timestamp> {
        self.destination.as_ref()?;
        let expiry = self.options.expires_at.filter(|_| !self.expiry_recorded);
        self.restorable_until().or_else(|| [self.scans.next, expiry].into_iter().flatten().min())
    }
}
