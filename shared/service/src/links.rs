//! An owner's links.

mod create;
mod dedupe;
mod edit;
mod find;

pub use create::{Created, Idempotency, NewLink};

use serde_json::json;
use shortfuse_core::{
    Invalid,
    access::{Caller, Scope},
    audit::{Actor, Chain, Content, Event, Record},
    destination::Destination,
    ids::{Code, DomainId, LinkKey},
    link::{Link, LinkState},
    shorteners,
};
use shortfuse_store::{Change, Page, PageRequest, Site};

use crate::{Error, Result, Service};

impl Service {
    /// The link that a route names: by its `id`, or by its code and an optional domain.
    pub fn link_key(&self, code_or_id: &str, domain: Option<&str>) -> Result<LinkKey> {
        if let Some(key) = LinkKey::from_id(code_or_id) {
            return Ok(key);
        }
        Ok(LinkKey {
            domain: self.domain(domain)?,
            code: Code::parse(code_or_id).ok_or(Error::NotFound("link"))?,
        })
    }

    pub async fn link(&self, caller: &Caller, key: &LinkKey) -> Result<LinkState> {
        caller.require(Scope::LinksRead)?;
        let here = self.own_link(caller, key).await?;
        let home = self.at_home(&here.link).await?;
        if home.store.region() == self.store.region() {
            return Ok(here);
        }
        // Its home has the latest edit, and this region may have the latest block.
        let Ok(mut state) = home.own_link(caller, key).await else { return Ok(here) };
        state.add_decisions(here.decisions);
        Ok(state)
    }

    /// Newest first: either the links that can still be restored, or all the rest.
    pub async fn links(
        &self,
        caller: &Caller,
        deleted: bool,
        page: &PageRequest,
    ) -> Result<Page<LinkState>> {
        caller.require(Scope::LinksRead)?;
        let Page { items: keys, next } =
            self.store.links_of(&caller.owner.id, deleted, page).await?;
        let mut items = self.current_links(&keys).await?;
        items.retain(|state| {
            state.link.owner == caller.owner.id && state.link.deleted_at.is_some() == deleted
        });
        Ok(Page { items, next })
    }

    pub fn parse_destination(&self, url: &str) -> Result<Destination> {
        let destination = Destination::parse(url, self.settings.url_length_limit)?;
        let host = destination.host();
        if shorteners::is_own_domain(&destination, self.settings.short_url.base()) {
            Err(Error::DestinationBlocked(format!(
                "{host} is this service's own domain: link to the final destination"
            )))
        } else if shorteners::is_other_shortener(&destination) {
            Err(Error::DestinationBlocked(format!(
                "{host} is another link shortener: link to the final destination"
            )))
        } else {
            Ok(destination)
        }
    }

    /// Another owner's link does not exist, as far as the caller can tell.
    pub(crate) async fn own_link(&self, caller: &Caller, key: &LinkKey) -> Result<LinkState> {
        self.current_link(key)
            .await?
            .filter(|state| state.link.owner == caller.owner.id)
            .ok_or(Error::NotFound("link"))
    }

    pub(crate) async fn own_hosts(&self) -> Result<Vec<String>> {
        Ok(vec![self.settings.short_url.base().host().to_owned()])
    }

    fn domain(&self, id_or_host: Option<&str>) -> Result<DomainId, Invalid> {
        let (default, host) = (DomainId::default(), self.settings.short_url.base().host());
        match id_or_host {
            Some(name) if name != default.as_str() && !name.eq_ignore_ascii_case(host) => {
                Err(Invalid::new("domain", format!("must be `{default}` or `{host}`")))
            }
            _ => Ok(default),
        }
    }

    /// The audit record of a change from `before` to `link`.
    fn link_record(
        &self,
        chain: &mut Chain,
        action: &str,
        actor: &Actor,
        before: Option<&Link>,
        link: &Link,
    ) -> Record {
        let options = &link.options;
        let previous_url = before
            .map(|before| &before.destination)
            .filter(|previous| **previous != link.destination);
        let details = json!({
            "owner": link.owner, "revision": link.revision, "disabled": link.disabled, "redirect": options.redirect,
            "expires_at": options.expires_at, "click_limit": options.click_limit, "url_changed": previous_url.is_some(),
        });
        let content = json!({
            "url": link.destination, "previous_url": previous_url,
            "title": options.title, "tags": options.tags, "campaign": options.campaign,
        });
        chain.append(
            Event::new(action, actor, link.updated_at, details),
            Some(Content::salted(content, self.entropy())),
        )
    }

    /// Adds the destination's site to a change, unless it is known to be stored: every create of a
    /// campaign would otherwise contend for that one item.
    fn note_site(&self, change: &mut Change, destination: &Destination) -> Site {
        let site = Site::of(destination);
        if self.known_sites.get(&site).is_none() {
            change.put(&site);
        }
        site
    }
}
