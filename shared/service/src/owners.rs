//! Workspaces.

use serde_json::{Value, json};
use shortfuse_core::access::{Caller, Forbidden, Scope};
use shortfuse_core::account::{Owner, Plan};
use shortfuse_core::audit::{Actor, Event};
use shortfuse_core::ids::OwnerId;
use shortfuse_core::pattern::{Pattern, Reach};
use shortfuse_core::{Invalid, text};
use shortfuse_store::{Change, Page, PageRequest};

use crate::{Error, Result, Service};

const MOST_TRUSTED_HOSTS: usize = 100;

#[derive(Debug, Clone)]
pub struct NewOwner {
    pub name: String,
    pub plan: Plan,
    pub verified: bool,
    pub email: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct OwnerPatch {
    pub name: Option<String>,
    pub plan: Option<Plan>,
    pub verified: Option<bool>,
    pub email: Option<Option<String>>,
    pub writes_per_minute: Option<Option<u32>>,
    pub trusted_hosts: Option<Vec<String>>,
    pub auto_suspend: Option<bool>,
}

impl Service {
    pub async fn create_owner(&self, caller: &Caller, new: NewOwner) -> Result<Owner> {
        caller.require(Scope::Admin)?;
        self.create_owner_as(&caller.actor, OwnerId::generate(self.entropy()), new).await
    }

    /// For the operator, who holds the deployment itself. An owner with this ID is left as it is.
    pub async fn create_owner_as(
        &self,
        actor: &Actor,
        id: OwnerId,
        new: NewOwner,
    ) -> Result<Owner> {
        let NewOwner { name, plan, verified, email } = new;
        let created_at = self.now();
        let owner = checked(Owner {
            id,
            name,
            plan,
            verified,
            email,
            writes_per_minute: None,
            trusted_hosts: Vec::new(),
            auto_suspend: true,
            created_at,
        })?;
        let primary = self.at_primary();
        primary
            .audited(owner.id.as_str(), || async {
                if let Some(existing) = primary.store.owner(&owner.id).await? {
                    return Ok((existing, None));
                }
                let mut change = Change::default();
                change.insert(&owner);
                Ok((
                    owner.clone(),
                    Some((change, Event::new("owner.created", actor, created_at, details(&owner)))),
                ))
            })
            .await
    }

    pub async fn owner(&self, caller: &Caller, id: &str) -> Result<Owner> {
        self.owner_in_reach(caller, id, Scope::AccountRead).await
    }

    pub async fn owners(&self, caller: &Caller, page: &PageRequest) -> Result<Page<Owner>> {
        caller.require(Scope::Admin)?;
        Ok(self.store.owners(page).await?)
    }

    pub async fn update_owner(
        &self,
        caller: &Caller,
        id: &str,
        patch: OwnerPatch,
    ) -> Result<Owner> {
        caller.require(Scope::Admin)?;
        let id = self.owner_in_reach(caller, id, Scope::Admin).await?.id;
        self.update_owner_as(&caller.actor, &id, patch, caller.is_member).await
    }

    /// `may_move_email` is false for API keys: notices must reach the owner when a key is stolen.
    pub async fn update_owner_as(
        &self,
        actor: &Actor,
        id: &OwnerId,
        patch: OwnerPatch,
        may_move_email: bool,
    ) -> Result<Owner> {
        let primary = self.at_primary();
        primary.audited(id.as_str(), || async { let old = primary.store.owner(id).await?.ok_or(Error::NotFound("owner"))?;
            let (patch, kept) = (patch.clone(), old.clone());
            let new = checked(Owner {
                name: patch.name.unwrap_or(kept.name),
                plan: patch.plan.unwrap_or(kept.plan),
                verified: patch.verified.unwrap_or(kept.verified),
                email: patch.email.unwrap_or(kept.email),
                writes_per_minute: patch.writes_per_minute.unwrap_or(kept.writes_per_minute),
                trusted_hosts: patch.trusted_hosts.unwrap_or(kept.trusted_hosts),
                auto_suspend: patch.auto_suspend.unwrap_or(kept.auto_suspend),
                ..kept
            })?;
            if old.email.is_some() && new.email != old.email && !may_move_email {
                let why = "no API key can change an owner's email: sign in as an admin through OIDC, or run the `set-email` task";
                return Err(Forbidden(why.to_owned()).into());
            }
            let mut change = Change::default();
            change.replace(&old, &new);
            let event = (new != old).then(|| Event::new("owner.updated", actor, self.now(), details(&new)));
            Ok((new, event.map(|event| (change, event))))
        })
        .await
    }

    /// The owner called `id` or `me`. Only admins learn that other owners exist.
    pub(crate) async fn owner_in_reach(
        &self,
        caller: &Caller,
        id: &str,
        scope: Scope,
    ) -> Result<Owner> {
        if !caller.has(Scope::Admin) {
            caller.require(scope)?;
        }
        if id == "me" || id == caller.owner.id.as_str() {
            return Ok(caller.owner.clone());
        }
        let id = OwnerId::parse(id)
            .filter(|_| caller.has(Scope::Admin))
            .ok_or(Error::NotFound("owner"))?;
        self.known_owner(&id).await
    }

    pub(crate) async fn known_owner(&self, id: &OwnerId) -> Result<Owner> {
        let owner =
            self.store.here_or_at_primary(|store| async move { store.owner(id).await }).await?;
        owner.ok_or(Error::NotFound("owner"))
    }
}

fn checked(owner: Owner) -> Result<Owner, Invalid> {
    if owner.trusted_hosts.len() > MOST_TRUSTED_HOSTS {
        return Err(Invalid::new("trusted_hosts", format!("must be at most {MOST_TRUSTED_HOSTS}")));
    }
    if owner.writes_per_minute == Some(0) {
        return Err(Invalid::new("writes_per_minute", "must be at least 1"));
    }
    let host = |text: &String| {
        let pattern = Pattern::parse(Reach::Host, text);
        pattern
            .map(|pattern| pattern.host)
            .map_err(|why| Invalid::new("trusted_hosts", format!("must be host names: {why}")))
    };
    Ok(Owner {
        name: text::line("name", &owner.name, 100)?,
        email: owner.email.as_deref().map(|email| text::email("email", email)).transpose()?,
        trusted_hosts: owner.trusted_hosts.iter().map(host).collect::<Result<_, _>>()?,
        ..owner
    })
}

fn details(owner: &Owner) -> Value {
    let Owner {
        name, plan, verified, email, writes_per_minute, trusted_hosts, auto_suspend, ..
    } = owner;
    json!({
        "name": name, "plan": plan, "verified": verified, "email": email,
        "writes_per_minute": writes_per_minute, "trusted_hosts": trusted_hosts, "auto_suspend": auto_suspend,
    })
}
