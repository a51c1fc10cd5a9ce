//! Gives a link to another owner.

use shortfuse_core::Invalid;
use shortfuse_core::access::{Caller, Forbidden, Scope};
use shortfuse_core::edit::Edit;
use shortfuse_core::ids::{LinkKey, OwnerId};
use shortfuse_core::link::LinkState;
use shortfuse_core::network::Network;

use crate::{Error, Result, Service};

impl Service {
    /// A link's blocks count against its owner, so nobody can be given one unasked: it takes an
    /// admin, or the recipient's own key or token as `consent`.
    pub async fn transfer_link(
        &self,
        caller: &Caller,
        network: Network,
        key: &LinkKey,
        to: &str,
        consent: Option<&str>,
    ) -> Result<LinkState> {
        caller.require(Scope::LinksWrite)?;
        let id = OwnerId::parse(to.trim())
            .ok_or_else(|| Invalid::new("owner", "must be an owner's ID"))?;
        let (giver, recipient) = if caller.has(Scope::Admin) {
            let link = self.current_link(key).await?.ok_or(Error::NotFound("link"))?.link;
            (
                Caller { owner: self.known_owner(&link.owner).await?, ..caller.clone() },
                self.known_owner(&id).await?,
            )
        } else {
            self.own_link(caller, key).await?;
            let refused = || {
                Forbidden("a transfer takes an admin, or a `recipient_key` of that owner with links:write".to_owned())
            };
            let recipient =
                match self.authenticate(consent.ok_or_else(refused)?, Some(id.as_str())).await {
                    Err(Error::Unauthenticated(_) | Error::Forbidden(_)) => None,
                    found => Some(found?),
                };
            (
                caller.clone(),
                recipient
                    .filter(|recipient| recipient.has(Scope::LinksWrite))
                    .ok_or_else(refused)?
                    .owner,
            )
        };
        if !self
            .read_domains(&self.store)
            .await?
            .get(&key.domain)
            .is_some_and(|domain| domain.is_open_to(&recipient.id))
        {
            return Err(Error::Conflict(format!(
                "the domain `{}` is not granted to that owner",
                key.domain
            )));
        }
        if self.suspension(&recipient.id).await?.is_some() {
            return Err(Error::Conflict("that owner is suspended".to_owned()));
        }
        self.edit_link(&giver, network, key, &Edit::Transfer(recipient.id), None).await
    }
}
