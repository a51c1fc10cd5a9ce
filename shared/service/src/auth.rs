//! Turns a bearer token into a caller. Nothing is cached, so a revocation holds from the next request.

use futures::try_join;
use shortfuse_core::access::{Caller, Forbidden};
use shortfuse_core::token::{PlainToken, TOKEN_PREFIX};
use shortfuse_store::Store;

use crate::{Error, Result, Service};

impl Service {
    /// `workspace` chooses among the owners that a member belongs to.
    pub async fn authenticate(&self, token: &str, workspace: Option<&str>) -> Result<Caller> {
        let identify = async {
            if token.starts_with(TOKEN_PREFIX) {
                self.authenticate_key(token).await
            } else {
                self.authenticate_member(token, workspace).await
            }
        };
        let (caller, _) = try_join!(identify, self.refresh_domains())?;
        if workspace.is_some_and(|wanted| wanted != caller.owner.id.as_str()) {
            return Err(Forbidden(
                "this key belongs to another workspace than the one named".to_owned(),
            )
            .into());
        }
        Ok(caller)
    }

    async fn authenticate_key(&self, token: &str) -> Result<Caller> {
        let refused = |why: &str| Error::Unauthenticated(format!("the API key {why}"));
        let token = PlainToken::parse(token)
            .ok_or_else(|| refused("is malformed; was it copied whole?"))?;
        let token = &token;
        let read = |store: Store| async move {
            let (owner, key) =
                try_join!(store.owner(&token.owner), store.api_key(&token.owner, &token.key))?;
            Ok(owner.zip(key))
        };
        let found = self.store.here_or_at_primary(read).await?;
        let (owner, key) = found
            .filter(|(_, key)| token.matches(&key.secret))
            .ok_or_else(|| refused("is not known"))?;
        if key.revoked_at.is_some() {
            Err(refused("was revoked"))
        } else if key.expires_at.is_some_and(|at| at <= self.now()) {
            Err(refused("has expired"))
        } else {
            Ok(Caller::with_key(owner, &key))
        }
    }

    async fn authenticate_member(&self, token: &str, workspace: Option<&str>) -> Result<Caller> {
        let Some(oidc) = &self.oidc else {
            return Err(Error::Unauthenticated(format!(
                "an API key starts with {TOKEN_PREFIX}, and no OIDC issuer is configured"
            )));
        };
        let subject = oidc.subject_of(token, self.now()).await?;
        let stranger = || {
            Forbidden(format!(
                "the subject `{subject}` is not a member of this workspace or of any"
            ))
        };
        // The oldest by default: a stranger who adds someone to a workspace must not draw their links into it.
        let member = (self.store.memberships(oidc.issuer(), &subject).await?.into_iter())
            .filter(|member| workspace.is_none_or(|wanted| wanted == member.owner.as_str()))
            .min_by_key(|member| member.created_at)
            .ok_or_else(stranger)?;
        let owner = self.store.owner(&member.owner).await?.ok_or_else(stranger)?;
        Ok(Caller::as_member(owner, &member))
    }
}
