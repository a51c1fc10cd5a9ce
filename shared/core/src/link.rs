//! A link, and the status that follows from it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::cipher::Slot;
use crate::decision::{self, Decision};
use crate::destination::Destination;
use crate::digest::fingerprint;
use crate::ids::{Code, LinkKey, OwnerId};
use crate::password::HashedPassword;
use crate::routing::{self, Rule, Variant};
use crate::schedule::Scans;
use crate::world::{after, days};
use crate::{Invalid, text};

/// How long a deleted link can be restored.
pub const RESTORE_PERIOD: SignedDuration = days(30);
/// How long visitors see an interstitial after a risky creation or edit.
pub const CAUTION_PERIOD: SignedDuration = days(1);

const MOST_CLICKS: u64 = 1_000_000_000;
pub const MOST_TAGS: usize = 20;
pub const LONGEST_TAG: usize = 64;
pub const LONGEST_TITLE: usize = 300;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u16", try_from = "u16")]
pub enum Redirect {
    MovedPermanently = 301,
    #[default]
    Found = 302,
    Temporary = 307,
    Permanent = 308,
}

impl Redirect {
    pub const ALL: [Self; 4] =
        [Self::MovedPermanently, Self::Found, Self::Temporary, Self::Permanent];

    pub fn is_permanent(self) -> bool {
        matches!(self, Self::MovedPermanently | Self::Permanent)
    }
}

impl From<Redirect> for u16 {
    fn from(redirect: Redirect) -> Self {
        redirect as Self
    }
}

impl TryFrom<u16> for Redirect {
    type Error = Invalid;

    fn try_from(status: u16) -> Result<Self, Invalid> {
        Self::ALL
            .into_iter()
            .find(|redirect| u16::from(*redirect) == status)
            .ok_or_else(|| Invalid::new("redirect", "must be 301, 302, 307 or 308"))
    }
}

/// What an owner chooses about a link, beside its destination and code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    pub redirect: Redirect,
    pub expires_at: Option<Timestamp>,
    pub click_limit: Option<u64>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub campaign: Option<String>,
    pub starts_at: Option<Timestamp>,
    /// Where visitors go once the link has expired.
    pub fallback_url: Option<Destination>,
    pub forward_query: bool,
    pub password: Option<HashedPassword>,
    pub rules: Vec<Rule>,
    pub variants: Vec<Variant>,
}

impl Options {
    /// Checks and tidies options that are about to replace `before`.
    pub fn checked(self, before: &Self, now: Timestamp) -> Result<Self, Invalid> {
        if self.expires_at != before.expires_at && self.expires_at.is_some_and(|at| at <= now) {
            return Err(Invalid::new("expires_at", "must be in the future"));
        }
        if self.starts_at.zip(self.expires_at).is_some_and(|(start, end)| start >= end) {
            return Err(Invalid::new("starts_at", "must be before expires_at"));
        }
        routing::check_variants(&self.variants)?;
        if self.click_limit.is_some_and(|limit| !(1..=MOST_CLICKS).contains(&limit)) {
            return Err(Invalid::new("click_limit", format!("must be from 1 to {MOST_CLICKS}")));
        }
        if self.tags.len() > MOST_TAGS {
            return Err(Invalid::new("tags", format!("must be at most {MOST_TAGS}")));
        }
        let mut tags = Vec::new();
        for tag in &self.tags {
            let tag = text::line("tags", tag, LONGEST_TAG)?;
            if !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        let optional = |field, value: Option<String>, max| {
            value
                .filter(|value| !value.trim().is_empty())
                .map(|value| text::line(field, &value, max))
                .transpose()
        };
        Ok(Self {
            title: optional("title", self.title, LONGEST_TITLE)?,
            campaign: optional("campaign", self.campaign, 100)?,
            tags,
            rules: routing::checked_rules(self.rules)?,
            ..self
        })
    }

    /// `main`, and every other place that a link with these options can lead to, each once.
    pub fn destinations<'a>(&'a self, main: &'a Destination) -> Vec<&'a Destination> {
        let others = self
            .rules
            .iter()
            .map(|rule| &rule.url)
            .chain(self.variants.iter().map(|variant| &variant.url));
        let mut all = vec![main];
        for url in others.chain(&self.fallback_url) {
            if !all.contains(&url) {
                all.push(url);
            }
        }
        all
    }

    /// Equal for links that dedupe may exchange; `None` for one with a limit or a password, which never is.
    pub fn dedupe_key(&self, owner: &OwnerId, destination: &Destination) -> Option<String> {
        let Self {
            redirect,
            expires_at,
            click_limit,
            title,
            tags,
            campaign,
            starts_at,
            fallback_url,
            forward_query,
            password,
            rules,
            variants,
        } = self;
        let tags: std::collections::BTreeSet<_> = tags.iter().collect();
        let mut same =
            serde_json::json!([owner, destination, redirect, expires_at, title, tags, campaign])
                .to_string();
        // Only when set, so that plain links keep the keys that are in the index.
        if starts_at.is_some()
            || fallback_url.is_some()
            || *forward_query
            || !rules.is_empty()
            || !variants.is_empty()
        {
            same += &serde_json::json!([starts_at, fallback_url, forward_query, rules, variants])
                .to_string();
        }
        (click_limit.is_none() && password.is_none()).then(|| fingerprint(same))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub key: LinkKey,
    /// The code as it was given, where its domain ignores case and it has capitals.
    pub spelling: Option<Code>,
    /// Clicks that another shortener counted.
    pub imported_clicks: Option<u64>,
    pub owner: OwnerId,
    /// The slot of the one region that writes this link.
    pub home: Slot,
    /// `None` once the link has been purged and only its tombstone is left.
    pub destination: Option<Destination>,
    pub options: Options,
    pub disabled: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    /// Visitors see an interstitial until then.
    pub caution_until: Option<Timestamp>,
    /// Whether the audit trail already records that the current expiry has passed.
    pub expiry_recorded: bool,
    pub scans: Scans,
    /// Counts the owner's changes: the `ETag`.
    pub revision: u64,
    /// Counts every write, the service's own too: the optimistic lock.
    pub version: u64,
}

impl Link {
    pub fn new(
        key: LinkKey,
        owner: OwnerId,
        home: Slot,
        destination: Destination,
        options: Options,
        now: Timestamp,
    ) -> Self {
        Self {
            key,
            spelling: None,
            imported_clicks: None,
            owner,
            home,
            destination: Some(destination),
            options,
            disabled: false,
            created_at: now,
            updated_at: now,
            deleted_at: None,
            caution_until: None,
            expiry_recorded: false,
            scans: Scans::starting(now),
            revision: 1,
            version: 1,
        }
    }

    pub fn code(&self) -> &Code {
        self.spelling.as_ref().unwrap_or(&self.key.code)
    }

    /// Each is checked, indexed and rescanned, and a block on any of them blocks the link.
    pub fn destinations(&self) -> Vec<&Destination> {
        self.destination.as_ref().map(|main| self.options.destinations(main)).unwrap_or_default()
    }

    /// The destinations that `earlier` did not have.
    pub fn destinations_since(&self, earlier: &Self) -> Vec<&Destination> {
        let (mut own, old) = (self.destinations(), earlier.destinations());
        own.retain(|url| !old.contains(url));
        own
    }

    pub fn restorable_until(&self) -> Option<Timestamp> {
        self.deleted_at.map(|at| after(at, RESTORE_PERIOD))
    }

    /// Leaves a tombstone: nothing that the owner wrote, but the code.
    pub fn purge(&mut self) {
        (self.destination, self.options) = (None, Options::default());
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.options.expires_at.is_some_and(|at| at <= now)
    }

    /// `None` for a link that dedupe must not return.
    pub fn dedupe_key(&self) -> Option<String> {
        let destination =
            self.destination.as_ref().filter(|_| !self.disabled && self.deleted_at.is_none())?;
        self.options.dedupe_key(&self.owner, destination)
    }
}

/// In order of precedence: the first that applies is the link's status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Blocked,
    Deleted,
    Disabled,
    Expired,
    Exhausted,
    Scheduled,
    Warned,
    PendingReview,
    Active,
}

/// A link with everything else that its status depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkState {
    pub link: Link,
    pub decisions: Vec<Decision>,
    /// Clicks spent against the click limit.
    pub clicks_spent: u64,
}

impl LinkState {
    pub fn new(link: Link) -> Self {
        Self { link, decisions: Vec::new(), clicks_spent: 0 }
    }

    /// Adds those of `decisions` that the link does not have yet, and returns them.
    pub fn add_decisions(&mut self, decisions: impl IntoIterator<Item = Decision>) -> &[Decision] {
        let known = self.decisions.len();
        for decision in decisions {
            if self.decisions.iter().all(|own| own.id != decision.id) {
                self.decisions.push(decision);
            }
        }
        &self.decisions[known..]
    }

    pub fn ruling(&self) -> Option<&Decision> {
        decision::strictest(&self.decisions)
    }

    pub fn block(&self) -> Option<&Decision> {
        self.ruling().filter(|decision| decision.is_block())
    }

    pub fn status(&self, now: Timestamp) -> Status {
        let link = &self.link;
        match self.ruling() {
            Some(decision) if decision.is_block() => Status::Blocked,
            _ if link.deleted_at.is_some() => Status::Deleted,
            _ if link.disabled => Status::Disabled,
            _ if link.is_expired(now) => Status::Expired,
            _ if link.options.click_limit.is_some_and(|limit| self.clicks_spent >= limit) => {
                Status::Exhausted
            }
            _ if link.options.starts_at.is_some_and(|at| now < at) => Status::Scheduled,
            Some(_) => Status::Warned,
            None if link.scans.pending => Status::PendingReview,
            None => Status::Active,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decision::Action;
    use crate::fixtures::{NOW, decision, state, url};

    #[test]
    fn each_status_overrides_those_after_it() {
        let steps: [(fn(&mut LinkState), _); 8] = [
            (|_| {}, Status::Active),
            (|s| s.link.scans.pending = true, Status::PendingReview),
            (|s| s.decisions.push(decision(1, Action::Warn)), Status::Warned),
            (|s| (s.link.options.click_limit, s.clicks_spent) = (Some(2), 2), Status::Exhausted),
            (|s| s.link.options.expires_at = Some(NOW), Status::Expired),
            (|s| s.link.disabled = true, Status::Disabled),
            (|s| s.link.deleted_at = Some(NOW), Status::Deleted),
            (|s| s.decisions.push(decision(2, Action::Block)), Status::Blocked),
        ];
        let mut state = state();
        for (step, expected) in steps {
            step(&mut state);
            assert_eq!(state.status(NOW), expected);
        }
    }

    #[test]
    fn dedupe_ignores_tag_order_and_nothing_else() {
        let owner = state().link.owner;
        let key = |path: &str, tags: &[&str]| {
            let options = Options {
                tags: tags.iter().map(|tag| tag.to_string()).collect(),
                ..Options::default()
            };
            options.dedupe_key(&owner, &url(&format!("https://a.example/{path}"))).unwrap()
        };
        assert_eq!(key("x", &["a", "b"]), key("x", &["b", "a"]));
        assert_ne!(key("x", &["a"]), key("x", &["b"]));
        assert_ne!(key("menu", &[]), key("MeNu", &[]));
    }
}
