//! Who may do what.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::account::{ApiKey, Member, Owner};
use crate::audit::Actor;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    Analyst,
    Admin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    LinksRead,
    LinksWrite,
    StatsRead,
    AccountRead,
    AccountWrite,
    SafetyRead,
    SafetyWrite,
    Admin,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::LinksRead => "links:read",
            Self::LinksWrite => "links:write",
            Self::StatsRead => "stats:read",
            Self::AccountRead => "account:read",
            Self::AccountWrite => "account:write",
            Self::SafetyRead => "safety:read",
            Self::SafetyWrite => "safety:write",
            Self::Admin => "admin",
        }
    }
}

impl Role {
    pub fn scopes(self) -> &'static [Scope] {
        use Scope::*;
        match self {
            Self::Owner => &[LinksRead, LinksWrite, StatsRead, AccountRead, AccountWrite],
            Self::Analyst => &[SafetyRead, SafetyWrite],
            Self::Admin => &[
                LinksRead,
                LinksWrite,
                StatsRead,
                AccountRead,
                AccountWrite,
                SafetyRead,
                SafetyWrite,
                Admin,
            ],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Forbidden(pub String);

/// An authenticated key or member, with the workspace that it acts for.
#[derive(Debug, Clone)]
pub struct Caller {
    pub owner: Owner,
    pub actor: Actor,
    pub role: Role,
    pub scopes: Vec<Scope>,
    /// When the caller's key expires.
    pub expires_at: Option<Timestamp>,
    /// Whether the caller signed in through the OIDC issuer.
    pub is_member: bool,
}

impl Caller {
    pub fn with_key(owner: Owner, key: &ApiKey) -> Self {
        let actor = Actor::within(&owner.id, key.id.as_str());
        Self {
            owner,
            actor,
            role: key.role,
            scopes: key.granted_scopes(),
            expires_at: key.expires_at,
            is_member: false,
        }
    }

    pub fn as_member(owner: Owner, member: &Member) -> Self {
        let actor = Actor::within(&owner.id, member.id.as_str());
        Self {
            owner,
            actor,
            role: member.role,
            scopes: member.role.scopes().to_vec(),
            expires_at: None,
            is_member: true,
        }
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    pub fn require(&self, scope: Scope) -> Result<(), Forbidden> {
        if self.has(scope) {
            Ok(())
        } else {
            Err(Forbidden(format!("this needs the scope `{}`", scope.name())))
        }
    }

    /// Nobody hands out, or takes away, rights that it lacks itself.
    pub fn require_all(&self, scopes: &[Scope]) -> Result<(), Forbidden> {
        scopes.iter().try_for_each(|scope| self.require(*scope))
    }

    /// A key that expires must not leave behind access that lasts longer.
    pub fn require_outliving(&self, grant_ends: Option<Timestamp>) -> Result<(), Forbidden> {
        match self.expires_at {
            Some(own) if !self.has(Scope::Admin) && grant_ends.is_none_or(|end| end > own) => {
                Err(Forbidden(format!(
                    "this key expires at {own}, so it cannot grant access that lasts longer"
                )))
            }
            _ => Ok(()),
        }
    }
}
