//! Workspaces, and the keys and members that act for them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::{Role, Scope};
use crate::destination::{Destination, is_on_domain};
use crate::ids::{KeyId, MemberId, OwnerId};
use crate::token::HashedSecret;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Free,
    Paid,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owner {
    pub id: OwnerId,
    pub name: String,
    pub plan: Plan,
    /// An unverified owner's new links show an interstitial for a day.
    pub verified: bool,
    /// Where notices go. No API key can change it once it is set.
    pub email: Option<String>,
    /// Replaces the plan's and the network's rate limit.
    pub writes_per_minute: Option<u32>,
    /// Hosts, with their subdomains, that an admin vouches for.
    pub trusted_hosts: Vec<String>,
    /// Whether repeated blocks suspend this owner without an analyst.
    pub auto_suspend: bool,
    pub created_at: Timestamp,
}

impl Owner {
    pub fn trusts(&self, destination: &Destination) -> bool {
        self.trusted_hosts.iter().any(|host| is_on_domain(destination.host(), host))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiKey {
    pub id: KeyId,
    pub owner: OwnerId,
    pub name: Option<String>,
    pub secret: HashedSecret,
    pub role: Role,
    /// `None` grants all that the role has, now and in later releases. Kept as text, so that a
    /// scope from a newer release is ignored after a rollback instead of breaking the key.
    pub scopes: Option<Vec<String>>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

impl ApiKey {
    pub fn works_at(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|at| now < at)
    }

    pub fn granted_scopes(&self) -> Vec<Scope> {
        let is_named = |scope: &Scope| {
            self.scopes.as_ref().is_none_or(|names| names.iter().any(|name| name == scope.name()))
        };
        self.role.scopes().iter().copied().filter(is_named).collect()
    }
}

/// A person or workload that signs in through the OIDC issuer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub id: MemberId,
    pub owner: OwnerId,
    pub issuer: String,
    pub subject: String,
    pub role: Role,
    pub created_at: Timestamp,
}
