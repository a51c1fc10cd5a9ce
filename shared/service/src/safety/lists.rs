//! The allow list, and the feeds' health.

use serde_json::json;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::Event;
use shortfuse_store::{Allowance, Change, FeedStatus, Page, PageRequest};

use super::TargetScope;
use super::decide::checked_reason;
use crate::{Error, Result, Service};

const SUBJECT: &str = "allow-list";

impl Service {
    pub async fn allow(
        &self,
        caller: &Caller,
        scope: TargetScope,
        target: &str,
        reason: &str,
    ) -> Result<Allowance> {
        caller.require(Scope::SafetyWrite)?;
        let allowance = Allowance {
            pattern: self.pattern(scope, target)?,
            reason: checked_reason(reason)?,
            actor: caller.actor.clone(),
            at: self.now(),
        };
        self.at_primary()
            .audited(SUBJECT, || async {
                if self.store.primary().allowance(&allowance.id()).await?.is_some() {
                    return Err(Error::Conflict(format!(
                        "{} is on the allow list already",
                        allowance.pattern
                    )));
                }
                let mut change = Change::default();
                change.insert(&allowance);
                Ok((
                    allowance.clone(),
                    Some((change, self.allowance_event("allowance.added", caller, &allowance))),
                ))
            })
            .await
    }

    pub async fn disallow(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::SafetyWrite)?;
        let id = Some(id).filter(|id| id.len() == 32).ok_or(Error::NotFound("allowance"))?;
        self.at_primary()
            .audited(SUBJECT, || async {
                let allowance = self
                    .store
                    .primary()
                    .allowance(id)
                    .await?
                    .ok_or(Error::NotFound("allowance"))?;
                let mut change = Change::default();
                change.delete(&allowance);
                Ok((
                    (),
                    Some((change, self.allowance_event("allowance.removed", caller, &allowance))),
                ))
            })
            .await
    }

    pub async fn allow_list(&self, caller: &Caller, page: &PageRequest) -> Result<Page<Allowance>> {
        caller.require(Scope::SafetyRead)?;
        Ok(self.store.allow_list(page).await?)
    }

    pub async fn feeds(&self, caller: &Caller) -> Result<Vec<FeedStatus>> {
        caller.require(Scope::SafetyRead)?;
        Ok(self.store.feed_statuses().await?)
    }

    fn allowance_event(&self, action: &str, caller: &Caller, allowance: &Allowance) -> Event {
        Event::new(
            action,
            &caller.actor,
            self.now(),
            json!({ "pattern": allowance.pattern, "reason": allowance.reason }),
        )
    }
}
