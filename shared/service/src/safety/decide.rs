//! Blocking, warning and reinstating.
//!
//! A decision about one link is written beside it. A wide one goes into the deny-set, which costs the
//! same for one link or a million, and a fan-out marks the links afterwards.

use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::Actor;
use shortfuse_core::decision::{self, Action, Decision, Target};
use shortfuse_core::deny::MOST_ENTRIES;
use shortfuse_core::ids::{DecisionId, OwnerId};
use shortfuse_core::pattern::{Pattern, Reach};
use shortfuse_core::{Invalid, text};
use shortfuse_store::{Change, DecisionFile, Page, PageRequest, Pardon};

use crate::stats::Observed;
use crate::{Error, Result, Service};

/// A dry run stops counting here.
const MOST_COUNTED: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TargetScope {
    Link,
    Url,
    Prefix,
    Host,
    Owner,
}

#[derive(Debug, Clone)]
pub struct NewDecision {
    /// Blocks if true, and else warns.
    pub blocks: bool,
    pub scope: TargetScope,
    pub target: String,
    pub reason: String,
    pub note: Option<String>,
    pub legal: bool,
}

/// What a decision would hit.
#[derive(Debug)]
pub struct Impact {
    pub target: Target,
    pub links: usize,
    pub there_are_more: bool,
}

impl Service {
    pub async fn decide(&self, caller: &Caller, new: NewDecision) -> Result<DecisionFile> {
        let decision = self.draft_decision(caller, new).await?;
        self.enact(decision).await
    }

    pub async fn dry_run(&self, caller: &Caller, new: NewDecision) -> Result<Impact> {
        let target = self.draft_decision(caller, new).await?.target;
        let (mut links, mut page) = (0, PageRequest::first(2000));
        loop {
            let Page { items, next } = self.store.links_under(&target, &page).await?;
            links += items.len();
            if next.is_none() || links >= MOST_COUNTED {
                return Ok(Impact { target, links, there_are_more: next.is_some() });
            }
            page.after = next;
        }
    }

    /// Ends a decision everywhere, or with `only_link` for that link alone.
    pub async fn lift(
        &self,
        caller: &Caller,
        id: &str,
        reason: &str,
        note: Option<&str>,
        only_link: Option<&str>,
    ) -> Result<DecisionFile> {
        caller.require(Scope::SafetyWrite)?;
        let lifted = self.decision_file(id).await?.decision;
        if lifted.lifts().is_some() {
            return Err(Error::Conflict(
                "this is a lift: to undo it, make a new decision".to_owned(),
            ));
        }
        let target = match only_link {
            Some(link) => Target::Link(self.resolve_link("link", link).await?.link.key),
            None => lifted.target.clone(),
        };
        let lift = self.new_decision(
            Action::Lift(lifted.id.clone()),
            target,
            checked_reason(reason)?,
            &caller.actor,
        );
        self.enact_lift(&lifted, Decision { note: checked_note(note)?, ..lift }).await
    }

    pub async fn decision(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<(DecisionFile, Option<Observed>)> {
        caller.require(Scope::SafetyRead)?;
        let file = self.decision_file(id).await?;
        let observed = self.observe(&file, None).await?;
        Ok((file, observed))
    }

    /// All decisions, or with `standing` the wide ones in force: the block list.
    pub async fn decisions(
        &self,
        caller: &Caller,
        standing: bool,
        page: &PageRequest,
    ) -> Result<Page<DecisionFile>> {
        caller.require(Scope::SafetyRead)?;
        let page = if standing {
            self.store.block_list(page).await?
        } else {
            self.store.decisions(page).await?
        };
        let mut items = self.store.decision_files(&page.items).await?;
        items.retain(|file| !standing || file.lift.is_none());
        Ok(Page { items, next: page.next })
    }

    pub(crate) fn new_decision(
        &self,
        action: Action,
        target: Target,
        reason: String,
        actor: &Actor,
    ) -> Decision {
        let id = DecisionId::generate(self.entropy());
        Decision {
            id,
            action,
            target,
            reason,
            note: None,
            legal: false,
            evidence: Vec::new(),
            actor: actor.clone(),
            at: self.now(),
        }
    }

    /// It reads nothing from the links table, so a wide block works while that is down.
    pub(crate) async fn enact(&self, decision: Decision) -> Result<DecisionFile> {
        self.ensure_room(&decision).await?;
        self.audited(&decision.subject(), || async {
            let mut change = Change::default();
            change.decide(self.store.region(), &decision);
            Ok(((), Some((change, decision.event()))))
        })
        .await?;
        Ok(self.confirm(decision).await)
    }

    pub(crate) async fn enact_lift(
        &self,
        lifted: &Decision,
        lift: Decision,
    ) -> Result<DecisionFile> {
        self.ensure_room(&lift).await?;
        self.audited(&lift.subject(), || async {
            let is_in_force = match &lift.target {
                Target::Link(link) => {
                    let state = self.current_link(link).await?.ok_or(Error::NotFound("link"))?;
                    decision::in_force(&state.decisions).any(|decision| decision.id == lifted.id)
                }
                _ => self.store.decision(&lifted.id).await?.is_some_and(|file| file.lift.is_none()),
            };
            if !is_in_force {
                return Err(Error::Conflict(
                    "this decision is not in force there; it may have been lifted already"
                        .to_owned(),
                ));
            }
            let mut change = Change::default();
            change.lift(self.store.region(), lifted, &lift);
            if let Target::Owner(owner) = &lift.target {
                change.put(&Pardon { owner: owner.clone(), at: lift.at });
            }
            Ok(((), Some((change, lift.event()))))
        })
        .await?;
        Ok(self.confirm(lift).await)
    }

    pub(crate) async fn ensure_room(&self, decision: &Decision) -> Result<()> {
        let places = if decision.lifts().is_some() { 2 * MOST_ENTRIES } else { MOST_ENTRIES };
        if decision.is_wide() && self.deny_set().await?.entries().count() >= places {
            let subject =
                "wide decisions are still being applied (put long lists in a feed)".to_owned();
            return Err(Error::RateLimited {
                subject,
                limit: places as u32,
                window_seconds: 60,
                retry_after_seconds: 60,
            });
        }
        Ok(())
    }

    async fn draft_decision(&self, caller: &Caller, new: NewDecision) -> Result<Decision> {
        caller.require(Scope::SafetyWrite)?;
        if new.legal && !new.blocks {
            return Err(Invalid::new("legal", "is for blocks only").into());
        }
        let (reason, note) = (checked_reason(&new.reason)?, checked_note(new.note.as_deref())?);
        let target = match new.scope {
            TargetScope::Link => {
                Target::Link(self.resolve_link("target", &new.target).await?.link.key)
            }
            TargetScope::Owner => {
                let id = OwnerId::parse(new.target.trim())
                    .ok_or_else(|| Invalid::new("target", "must be an owner's ID"))?;
                Target::Owner(self.known_owner(&id).await?.id)
            }
            scope => Target::Destinations(self.pattern(scope, &new.target)?),
        };
        let action = if new.blocks { Action::Block } else { Action::Warn };
        Ok(Decision {
            note,
            legal: new.legal,
            ..self.new_decision(action, target, reason, &caller.actor)
        })
    }

    pub(super) fn pattern(&self, scope: TargetScope, text: &str) -> Result<Pattern, Invalid> {
        let (reach, text) = match scope {
            TargetScope::Url => (Reach::Url, text),
            TargetScope::Prefix => (Reach::Prefix, text.trim().trim_end_matches('*')),
            TargetScope::Host => (Reach::Host, text.trim().trim_start_matches("*.")),
            TargetScope::Link | TargetScope::Owner => {
                return Err(Invalid::new("scope", "must be url, prefix or host"));
            }
        };
        let pattern = Pattern::parse(reach, text)
            .map_err(|why| Invalid::new("target", format!("is not usable: {why}")))?;
        let own = self.settings.short_url.base();
        if pattern.host == own.host() && !own.is_loopback()
            || self.domains().with_host(&pattern.host).is_some()
        {
            return Err(Invalid::new(
                "target",
                "is a short URL, which no link leads to: use the scope `link`",
            ));
        }
        Ok(pattern)
    }

    async fn decision_file(&self, id: &str) -> Result<DecisionFile> {
        let id = DecisionId::parse(id).ok_or(Error::NotFound("decision"))?;
        self.store.decision(&id).await?.ok_or(Error::NotFound("decision"))
    }
}

pub(super) fn checked_reason(reason: &str) -> Result<String, Invalid> {
    text::paragraph("reason", reason, 500)
}

pub(super) fn checked_note(note: Option<&str>) -> Result<Option<String>, Invalid> {
    note.filter(|note| !note.trim().is_empty())
        .map(|note| text::paragraph("note", note, 2000))
        .transpose()
}
