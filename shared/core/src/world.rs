//! Time and randomness, passed in so that tests can control both.

use jiff::{SignedDuration, Timestamp};

/// Wall-clock time. `Instant` will not do: it may stand still while Lambda freezes a process.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

/// A source of bytes that are fit for secrets.
pub trait Entropy: Send + Sync {
    fn fill(&self, bytes: &mut [u8]);
}

/// `time + duration`, held at the ends of the calendar instead of panicking.
pub fn after(time: Timestamp, duration: SignedDuration) -> Timestamp {
    time.checked_add(duration).unwrap_or(if duration.is_negative() {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    })
}

/// Whether `since` lies at most `limit` before `now`. A clock that went backwards proves nothing.
pub fn is_within(since: Timestamp, limit: SignedDuration, now: Timestamp) -> bool {
    since <= now && now.duration_since(since) <= limit
}

pub const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}
