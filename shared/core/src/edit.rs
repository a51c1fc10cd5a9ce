//! What an owner may do to a link, as pure steps from one version to the next.

use jiff::Timestamp;

use crate::Invalid;
use crate::destination::Destination;
use crate::ids::OwnerId;
use crate::link::{Link, LinkState, Options, Redirect};
use crate::password::HashedPassword;
use crate::routing::{Rule, Variant};
use crate::schedule::Scans;

/// A merge patch: `None` leaves a field alone, and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub destination: Option<Destination>,
    pub disabled: Option<bool>,
    pub redirect: Option<Redirect>,
    pub expires_at: Option<Option<Timestamp>>,
    pub click_limit: Option<Option<u64>>,
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<String>>,
    pub campaign: Option<Option<String>>,
    pub starts_at: Option<Option<Timestamp>>,
    pub fallback_url: Option<Option<Destination>>,
    pub forward_query: Option<bool>,
    pub password: Option<Option<HashedPassword>>,
    pub rules: Option<Vec<Rule>>,
    pub variants: Option<Vec<Variant>>,
}

#[derive(Debug, Clone)]
pub enum Edit {
    Patch(Box<Patch>),
    Delete,
    Restore,
    Transfer(OwnerId),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("the link is blocked ({0}), so it cannot be changed or deleted")]
    Blocked(String),
    #[error("the link is deleted: restore it first")]
    Deleted,
    #[error("the link was deleted more than 30 days ago and can no longer be restored")]
    PastRestoring,
    #[error("a 301 or 308 link was declared permanent, so its `{0}` cannot change in this way")]
    Permanent(&'static str),
}

impl Edit {
    /// The link's next version, or `None` when the edit changes nothing.
    pub fn apply(&self, state: &LinkState, now: Timestamp) -> Result<Option<Link>, EditError> {
        if let Some(block) = state.block() {
            return Err(EditError::Blocked(block.reason.clone()));
        }
        let before = &state.link;
        let mut link = before.clone();
        match self {
            Self::Patch(_) | Self::Transfer(_) if link.deleted_at.is_some() => {
                return Err(EditError::Deleted);
            }
            Self::Transfer(owner) => link.owner = owner.clone(),
            Self::Patch(patch) => patch.as_ref().clone().apply(&mut link, now)?,
            Self::Delete => link.deleted_at = link.deleted_at.or(Some(now)),
            Self::Restore
                if link.destination.is_none()
                    || link.restorable_until().is_some_and(|end| end <= now) =>
            {
                return Err(EditError::PastRestoring);
            }
            Self::Restore => link.deleted_at = None,
        }
        Ok((link != *before).then(|| Link {
            updated_at: now,
            revision: link.revision + 1,
            version: link.version + 1,
            ..link
        }))
    }
}

/// A patch that sets every option.
impl From<Options> for Patch {
    fn from(options: Options) -> Self {
        Self {
            destination: None,
            disabled: None,
            redirect: Some(options.redirect),
            expires_at: Some(options.expires_at),
            click_limit: Some(options.click_limit),
            title: Some(options.title),
            tags: Some(options.tags),
            campaign: Some(options.campaign),
            starts_at: Some(options.starts_at),
            fallback_url: Some(options.fallback_url),
            forward_query: Some(options.forward_query),
            password: Some(options.password),
            rules: Some(options.rules),
            variants: Some(options.variants),
        }
    }
}

impl Patch {
    fn apply(self, link: &mut Link, now: Timestamp) -> Result<(), EditError> {
        let (before, old) = (link.clone(), link.options.clone());
        let options = Options {
            redirect: self.redirect.unwrap_or(old.redirect),
            expires_at: self.expires_at.unwrap_or(old.expires_at),
            click_limit: self.click_limit.unwrap_or(old.click_limit),
            title: self.title.unwrap_or(old.title),
            tags: self.tags.unwrap_or(old.tags),
            campaign: self.campaign.unwrap_or(old.campaign),
            starts_at: self.starts_at.unwrap_or(old.starts_at),
            fallback_url: self.fallback_url.unwrap_or(old.fallback_url),
            forward_query: self.forward_query.unwrap_or(old.forward_query),
            password: self.password.unwrap_or(old.password),
            rules: self.rules.unwrap_or(old.rules),
            variants: self.variants.unwrap_or(old.variants),
        }
        .checked(&link.options, now)?;
        link.destination = self.destination.or(link.destination.take());
        let moves = [
            ("url", link.destination != before.destination),
            ("rules", options.rules != before.options.rules),
            ("variants", options.variants != before.options.variants),
        ];
        if let Some((field, _)) =
            moves.into_iter().find(|(_, has_moved)| *has_moved && old.redirect.is_permanent())
        {
            return Err(EditError::Permanent(field));
        }
        if old.redirect.is_permanent() && !options.redirect.is_permanent() {
            return Err(EditError::Permanent("redirect"));
        }
        link.expiry_recorded &= options.expires_at == old.expires_at;
        link.disabled = self.disabled.unwrap_or(link.disabled);
        link.options = options;
        if !link.destinations_since(&before).is_empty() {
            // An owner cannot edit its way out of a review.
            link.scans = Scans { pending: link.scans.pending, ..Scans::starting(now) };
        }
        Ok(())
    }
}
