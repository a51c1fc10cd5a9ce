//! An owner's links.

mod batch;
mod create;
mod dedupe;
mod edit;
mod find;
mod landing;
mod list;
mod transfer;

use serde_json::json;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::{Actor, Chain, Content, Event, Record};
use shortfuse_core::destination::Destination;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::{Link, LinkState};
use shortfuse_core::shorteners;
use shortfuse_store::{Change, Site};

pub use batch::{Imported, MOST_ROWS};
pub use create::{Created, Idempotency, NewLink};
pub use list::Filter;

use crate::{Error, Result, Service};

impl Service {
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

    /// For a destination in another field than `url`.
    pub fn parse_destination_in(&self, field: &'static str, url: &str) -> Result<Destination> {
        self.parse_destination(url).map_err(|error| Error::InField(field, Box::new(error)))
    }

    pub fn parse_destination(&self, url: &str) -> Result<Destination> {
        let destination = Destination::parse(url, self.settings.url_length_limit)?;
        let host = destination.host();
        if shorteners::is_own_domain(&destination, self.settings.short_url.base())
            || self.domains().with_host(host).is_some()
        {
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
        let new_urls = before.map(|before| link.destinations_since(before)).unwrap_or_default();
        let previous_url =
            before.map(|before| &before.destination).filter(|_| !new_urls.is_empty());
        let details = json!({
            "owner": link.owner, "revision": link.revision, "disabled": link.disabled, "redirect": options.redirect,
            "expires_at": options.expires_at, "click_limit": options.click_limit, "url_changed": previous_url.is_some(),
        "previous_owner": before.map(|before| &before.owner).filter(|owner| **owner != link.owner),
        "starts_at": options.starts_at, "forward_query": options.forward_query, "has_password": options.password.is_some(),
        });
        let content = json!({
            "url": link.destination, "previous_url": previous_url, "new_urls": new_urls,
        "fallback_url": options.fallback_url, "rules": options.rules, "variants": options.variants,

            "title": options.title, "tags": options.tags, "campaign": options.campaign,
        });
        chain.append(
            Event::new(action, actor, link.updated_at, details),
            Some(Content::salted(content, self.entropy())),
        )
    }

    /// Adds the destinations' sites to a change, unless they are known to be stored: every create of a
    /// campaign would otherwise contend for that one item.
    fn note_sites(&self, change: &mut Change, destinations: &[&Destination]) -> Vec<Site> {
        let mut sites = Vec::new();
        for site in destinations.iter().map(|url| Site::of(url)) {
            if self.known_sites.get(&site).is_none() && !sites.contains(&site) {
                change.put(&site);
                sites.push(site);
            }
        }
        sites
    }
}
