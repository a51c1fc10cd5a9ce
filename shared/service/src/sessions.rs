//! Signing in to the console.

use futures::{TryFutureExt, try_join};
use jiff::SignedDuration;
use shortfuse_core::access::Caller;
use shortfuse_core::base62;
use shortfuse_core::digest::sha256_hex;
use shortfuse_core::ids::{KeyId, MemberId};
use shortfuse_core::world::after;
use shortfuse_store::{Change, Credential, Session, Store};

use crate::{Error, Result, Service};

pub const SESSION_LASTS: SignedDuration = SignedDuration::from_hours(12);

impl Service {
    /// Returns the session's token.
    pub async fn open_session(&self, caller: &Caller) -> Result<String> {
        let name = caller.actor.credential();
        let credential = KeyId::parse(name)
            .map(Credential::Key)
            .or_else(|| MemberId::parse(name).map(Credential::Member));
        let credential = credential.ok_or_else(|| {
            Error::Unauthenticated("only a key or a member can sign in".to_owned())
        })?;
        let token = base62::random(43, self.entropy());
        let session = Session {
            token_hash: sha256_hex(&token),
            owner: caller.owner.id.clone(),
            credential,
            ends_at: after(self.now(), SESSION_LASTS),
        };
        self.store.put(&session).await?;
        Ok(token)
    }

    /// The caller with the rights that it has now, or `None` if the session has ended.
    pub async fn resume_session(&self, token: &str) -> Result<Option<Caller>> {
        let (hash, now) = (sha256_hex(token), self.now());
        let (session, _) =
            try_join!(self.store.session(&hash, now).err_into(), self.refresh_domains())?;
        let Some(Session { owner, credential, .. }) = &session else { return Ok(None) };
        let read = |store: Store| async move {
            let Some(workspace) = store.owner(owner).await? else { return Ok(None) };
            Ok(match credential {
                Credential::Key(id) => store
                    .api_key(owner, id)
                    .await?
                    .filter(|key| key.works_at(now))
                    .map(|key| Caller::with_key(workspace, &key)),
                Credential::Member(id) => store
                    .member(owner, id)
                    .await?
                    .map(|member| Caller::as_member(workspace, &member)),
            })
        };
        Ok(self.store.here_or_at_primary(read).await?)
    }

    pub async fn end_session(&self, token: &str) -> Result<()> {
        match self.store.session(&sha256_hex(token), self.now()).await? {
            Some(session) => self.commit_unconditional(Change::default().delete(&session)).await,
            None => Ok(()),
        }
    }

    /// Where to send a browser for an authorization code, bound to `verifier` by PKCE.
    pub async fn sign_in_url(&self, back_to: &str, state: &str, verifier: &str) -> Result<String> {
        self.issuer()?.authorization_url(back_to, state, verifier).await
    }

    pub async fn finish_sign_in(
        &self,
        back_to: &str,
        code: &str,
        verifier: &str,
        client_secret: Option<&str>,
    ) -> Result<Caller> {
        self.authenticate(
            &self.issuer()?.id_token(back_to, code, verifier, client_secret).await?,
            None,
        )
        .await
    }

    fn issuer(&self) -> Result<&crate::oidc::Verifier> {
        self.oidc
            .as_deref()
            .ok_or_else(|| Error::Unauthenticated("no OIDC issuer is configured".to_owned()))
    }
}
