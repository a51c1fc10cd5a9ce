//! An owner's webhooks, and the deliveries that an event calls for.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::{Value, json};
use shortfuse_core::Invalid;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::Event;
use shortfuse_core::decision::{Action, Decision};
use shortfuse_core::destination::{DEFAULT_LENGTH_LIMIT, Destination, is_on_domain};
use shortfuse_core::digest::fingerprint;
use shortfuse_core::ids::{LinkKey, WebhookId};
use shortfuse_core::webhook::{Delivery, EVENTS, Webhook, is_public};
use shortfuse_store::{Change, LastDelivery};

use crate::{Error, Result, Service};

const MOST_WEBHOOKS: usize = 10;

/// Something that happened to a link.
pub struct Happening<'a> {
    pub event: &'a str,
    /// With the link and the event, tells it from every other.
    pub cause: &'a str,
    pub at: Timestamp,
    pub link: &'a LinkKey,
    pub details: Value,
}

impl<'a> Happening<'a> {
    /// What the owner may know of a decision.
    pub fn of(decision: &'a Decision, link: &'a LinkKey) -> Self {
        let event = match decision.action {
            Action::Block => "link.blocked",
            Action::Warn => "link.warned",
            Action::Lift(_) => "link.reinstated",
        };
        let details =
            json!({ "decision": decision.id, "reason": decision.reason, "legal": decision.legal });
        Self { event, cause: decision.id.as_str(), at: decision.at, link, details }
    }
    pub fn deliveries(&self, webhooks: &[Webhook]) -> Vec<Delivery> {
        let Self { event, cause, at, link, details } = self;
        let mut data = json!({ "id": link, "code": link.code, "domain": link.domain });
        for (name, value) in details.as_object().into_iter().flatten() {
            data[name] = value.clone();
        }
        let delivery = |webhook: &Webhook| Delivery {
            owner: webhook.owner.clone(),
            webhook: webhook.id.clone(),
            id: format!("msg_{}", fingerprint(format!("{event} {cause} {link}"))),
            payload: json!({ "type": event, "timestamp": at, "data": data }),
            failures: 0,
        };
        webhooks.iter().filter(|webhook| webhook.wants(event)).map(delivery).collect()
    }
}

/// What can be told from the URL alone. A name is judged by its addresses, at each delivery.
pub fn is_plainly_private(url: &Destination) -> bool {
    let address = url.host().trim_matches(['[', ']']).parse::<IpAddr>();
    address.map_or(is_on_domain(url.host(), "localhost") || !url.host().contains('.'), |address| {
        !is_public(address)
    })
}

impl Service {
    pub async fn create_webhook(
        &self,
        caller: &Caller,
        owner: &str,
        url: &str,
        mut events: Vec<String>,
    ) -> Result<Webhook> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?.id;
        // It would go on telling of links after the key that made it has ended.
        caller.require(Scope::LinksRead)?;
        caller.require_outliving(None)?;
        let url = Destination::parse(url, DEFAULT_LENGTH_LIMIT)?;
        if !self.settings.allows_private_webhooks
            && (is_plainly_private(&url) || !url.as_str().starts_with("https:"))
        {
            return Err(Invalid::new("url", "must be an https URL on the public internet").into());
        }
        if events.iter().any(|event| !EVENTS.contains(&event.as_str())) {
            return Err(
                Invalid::new("events", format!("must be among {}", EVENTS.join(", "))).into()
            );
        }
        events.sort();
        events.dedup();
        let mut secret = [0; 32];
        self.entropy().fill(&mut secret);
        let secret = format!("whsec_{}", STANDARD.encode(secret));
        let webhook = Webhook {
            id: WebhookId::generate(self.entropy()),
            owner,
            url,
            events,
            secret,
            created_at: self.now(),
        };
        self.at_primary()
            .audited(webhook.owner.as_str(), || async {
                if self.store.primary().webhooks(&webhook.owner).await?.len() >= MOST_WEBHOOKS {
                    return Err(Error::Conflict(format!(
                        "an owner can have {MOST_WEBHOOKS} webhooks"
                    )));
                }
                let mut change = Change::default();
                change.insert(&webhook);
                Ok((
                    webhook.clone(),
                    Some((change, self.webhook_event("webhook.created", caller, &webhook))),
                ))
            })
            .await
    }

    pub async fn webhooks(
        &self,
        caller: &Caller,
        owner: &str,
    ) -> Result<Vec<(Webhook, Option<LastDelivery>)>> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountRead).await?.id;
        let mut webhooks = self.store.webhooks(&owner).await?;
        webhooks.sort_by_key(|webhook| webhook.created_at);
        let last =
            try_join_all(webhooks.iter().map(|webhook| self.store.last_delivery(&webhook.id)))
                .await?;
        Ok(webhooks.into_iter().zip(last).collect())
    }

    pub async fn delete_webhook(&self, caller: &Caller, owner: &str, id: &str) -> Result<()> {
        let owner = self.owner_in_reach(caller, owner, Scope::AccountWrite).await?.id;
        self.at_primary()
            .audited(owner.as_str(), || async {
                let webhooks = self.store.primary().webhooks(&owner).await?;
                let webhook = webhooks
                    .iter()
                    .find(|webhook| webhook.id.as_str() == id)
                    .ok_or(Error::NotFound("webhook"))?;
                let mut change = Change::default();
                change.delete(webhook);
                Ok(((), Some((change, self.webhook_event("webhook.deleted", caller, webhook)))))
            })
            .await
    }

    /// Only the host is recorded, since a webhook's path is often a secret.
    fn webhook_event(&self, action: &str, caller: &Caller, webhook: &Webhook) -> Event {
        Event::new(
            action,
            &caller.actor,
            self.now(),
            json!({ "webhook": webhook.id, "host": webhook.url.host(), "events": webhook.events }),
        )
    }
}
