//! API keys and members: the two ways to act for a workspace.

use jiff::Timestamp;
use serde_json::json;
use shortfuse_core::access::{Caller, Role, Scope};
use shortfuse_core::account::{ApiKey, Member, Plan};
use shortfuse_core::audit::{Actor, Event};
use shortfuse_core::ids::{KeyId, MemberId, OwnerId};
use shortfuse_core::token::PlainToken;
use shortfuse_core::{Invalid, text};
use shortfuse_store::{Change, Page, PageRequest};

use crate::{Error, NewOwner, Result, Service};

#[derive(Debug, Clone)]
pub struct NewKey {
    pub name: Option<String>,
    pub role: Role,
    pub scopes: Option<Vec<String>>,
    pub expires_at: Option<Timestamp>,
}

impl NewKey {
    pub fn named(name: &str, role: Role) -> Self {
        Self { name: Some(name.to_owned()), role, scopes: None, expires_at: None }
    }
}

/// The only place where a key's token can be seen.
#[derive(Debug)]
pub struct IssuedKey {
    pub key: ApiKey,
    pub token: PlainToken,
}

#[derive(Debug, Clone)]
pub struct NewMember {
    /// The configured issuer, unless named.
    pub issuer: Option<String>,
    pub subject: String,
    pub role: Role,
}

impl Service {
    pub async fn create_key(&self, caller: &Caller, owner: &str, new: NewKey) -> Result<IssuedKey> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?;
        let issued = self.draft_key(owner.id, new)?;
        require_rights_over(caller, &issued.key.granted_scopes())?;
        caller.require_outliving(issued.key.expires_at)?;
        self.store_key(&caller.actor, issued).await
    }

    /// For the operator, who holds the deployment itself.
    pub async fn create_key_as(
        &self,
        actor: &Actor,
        owner: OwnerId,
        new: NewKey,
    ) -> Result<IssuedKey> {
        self.store_key(actor, self.draft_key(owner, new)?).await
    }

    /// A key in the operators' own workspace, which is made on first use.
    pub async fn create_operator_key(&self, new: NewKey) -> Result<IssuedKey> {
        let actor = Actor::system("operator");
        let operators = NewOwner {
            name: "Operators".to_owned(),
            plan: Plan::Paid,
            verified: true,
            email: None,
        };
        let owner = self.create_owner_as(&actor, OwnerId::operators(), operators).await?;
        self.create_key_as(&actor, owner.id, new).await
    }

    pub async fn keys(
        &self,
        caller: &Caller,
        owner: &str,
        page: &PageRequest,
    ) -> Result<Page<ApiKey>> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountRead).await?;
        Ok(self.store.api_keys(&owner.id, page).await?)
    }

    pub async fn revoke_key(&self, caller: &Caller, owner: &str, id: &str) -> Result<()> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?.id;
        let id = KeyId::parse(id).ok_or(Error::NotFound("key"))?;
        self.at_primary()
            .audited(owner.as_str(), || async {
                let key = self
                    .store
                    .primary()
                    .api_key(&owner, &id)
                    .await?
                    .ok_or(Error::NotFound("key"))?;
                require_rights_over(caller, &key.granted_scopes())?;
                let mut change = Change::default();
                change.replace(&key, &ApiKey { revoked_at: Some(self.now()), ..key.clone() });
                let event =
                    Event::new("key.revoked", &caller.actor, self.now(), json!({ "key": id }));
                Ok(((), key.revoked_at.is_none().then_some((change, event))))
            })
            .await
    }

    pub async fn add_member(&self, caller: &Caller, owner: &str, new: NewMember) -> Result<Member> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?.id;
        require_rights_over(caller, new.role.scopes())?;
        caller.require_outliving(None)?;
        let issuer = new.issuer.or_else(|| Some(self.settings.oidc.as_ref()?.issuer.clone()));
        let issuer = issuer.ok_or_else(|| {
            Invalid::new("issuer", "is needed, because no OIDC issuer is configured")
        })?;
        let member = Member {
            id: MemberId::generate(self.entropy()),
            owner,
            issuer: text::line("issuer", &issuer, 255)?,
            subject: text::line("subject", &new.subject, 255)?,
            role: new.role,
            created_at: self.now(),
        };
        self.at_primary()
            .audited(member.owner.as_str(), || async {
                let memberships =
                    self.store.primary().memberships(&member.issuer, &member.subject).await?;
                if let Some(existing) =
                    memberships.iter().find(|existing| existing.owner == member.owner)
                {
                    return Err(Error::Conflict(format!(
                        "this subject is already the member {}",
                        existing.id
                    )));
                }
                let mut change = Change::default();
                change.add_member(&member);
                Ok((
                    member.clone(),
                    Some((change, self.member_event("member.added", caller, &member))),
                ))
            })
            .await
    }

    pub async fn members(
        &self,
        caller: &Caller,
        owner: &str,
        page: &PageRequest,
    ) -> Result<Page<Member>> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountRead).await?;
        Ok(self.store.members(&owner.id, page).await?)
    }

    pub async fn remove_member(&self, caller: &Caller, owner: &str, id: &str) -> Result<()> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?.id;
        let id = MemberId::parse(id).ok_or(Error::NotFound("member"))?;
        self.at_primary()
            .audited(owner.as_str(), || async {
                let member = self
                    .store
                    .primary()
                    .member(&owner, &id)
                    .await?
                    .ok_or(Error::NotFound("member"))?;
                require_rights_over(caller, member.role.scopes())?;
                let mut change = Change::default();
                change.remove_member(&member);
                Ok(((), Some((change, self.member_event("member.removed", caller, &member)))))
            })
            .await
    }

    fn draft_key(&self, owner: OwnerId, new: NewKey) -> Result<IssuedKey, Invalid> {
        let NewKey { name, role, mut scopes, expires_at } = new;
        let known: Vec<_> = role.scopes().iter().map(|scope| scope.name()).collect();
        if let Some(scopes) = &mut scopes {
            scopes.sort();
            scopes.dedup();
            if scopes.is_empty() || scopes.iter().any(|scope| !known.contains(&scope.as_str())) {
                return Err(Invalid::new(
                    "scopes",
                    format!("must be some of this role's: {}", known.join(", ")),
                ));
            }
        }
        let created_at = self.now();
        if expires_at.is_some_and(|at| at <= created_at) {
            return Err(Invalid::new("expires_at", "must be in the future"));
        }
        let name = name.map(|name| text::line("name", &name, 100)).transpose()?;
        let token = PlainToken::generate(owner.clone(), self.entropy());
        let key = ApiKey {
            id: token.key.clone(),
            owner,
            name,
            secret: token.hashed(),
            role,
            scopes,
            created_at,
            expires_at,
            revoked_at: None,
        };
        Ok(IssuedKey { key, token })
    }

    async fn store_key(&self, actor: &Actor, issued: IssuedKey) -> Result<IssuedKey> {
        let key = &issued.key;
        let details = json!({ "key": key.id, "name": key.name, "role": key.role, "scopes": key.scopes, "expires_at": key.expires_at });
        self.at_primary()
            .audited(key.owner.as_str(), || async {
                let mut change = Change::default();
                change.insert(key);
                Ok((
                    (),
                    Some((
                        change,
                        Event::new("key.created", actor, key.created_at, details.clone()),
                    )),
                ))
            })
            .await?;
        Ok(issued)
    }

    fn member_event(&self, action: &str, caller: &Caller, member: &Member) -> Event {
        let details = json!({ "member": member.id, "issuer": member.issuer, "subject": member.subject, "role": member.role });
        Event::new(action, &caller.actor, self.now(), details)
    }
}

fn require_rights_over(caller: &Caller, scopes: &[Scope]) -> Result<()> {
    if caller.has(Scope::Admin) { Ok(()) } else { Ok(caller.require_all(scopes)?) }
}
