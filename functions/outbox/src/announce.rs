//! From a link's audit record to its owner's webhooks.

use serde_json::{Value, json};
use shortfuse_core::audit::Record;
use shortfuse_core::ids::{DecisionId, LinkKey, OwnerId};
use shortfuse_core::webhook::EVENTS;
use shortfuse_service::webhooks::Happening;
use shortfuse_store::Result;

use crate::Outbox;

impl Outbox {
    pub(crate) async fn announce(&self, record: &Record) -> Result<()> {
        let (Some(link), Some(body)) = (LinkKey::from_id(&record.subject), record.parsed_body())
        else {
            return Ok(());
        };
        let (event, details, cause) =
            (body.event.action.as_str(), &body.event.details, record.place().to_string());
        let decision = details["decision"].as_str().and_then(DecisionId::parse);
        if decision.is_none() && !EVENTS.contains(&event) {
            return Ok(());
        }
        let mut owners: Vec<_> = ["owner", "previous_owner"]
            .iter()
            .filter_map(|name| OwnerId::parse(details[name].as_str()?))
            .collect();
        if owners.is_empty() {
            owners.extend(self.store.link_state(&link).await?.map(|state| state.link.owner));
        }
        let mut webhooks = Vec::new();
        for owner in &owners {
            webhooks.extend(self.store.webhooks(owner).await?);
        }
        let deliveries = match decision {
            _ if webhooks.is_empty() => return Ok(()),
            Some(id) => self
                .store
                .decision(&id)
                .await?
                .map(|file| Happening::of(&file.decision, &link).deliveries(&webhooks))
                .unwrap_or_default(),
            None => Happening {
                event,
                cause: &cause,
                at: body.event.at,
                link: &link,
                details: told(record, details),
            }
            .deliveries(&webhooks),
        };
        self.webhooks.send(deliveries, 0).await
    }
}

/// Field by field, since a record also holds what only analysts may see.
fn told(record: &Record, details: &Value) -> Value {
    let content: Value = record
        .content
        .as_ref()
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let sources = [
        (&content["content"], &["url", "previous_url", "title", "tags", "campaign"][..]),
        (details, &["owner", "previous_owner", "revision", "disabled", "expires_at", "message"]),
        (&details["resolution"], &["outcome", "reason"]),
    ];
    let fields = sources.into_iter().flat_map(|(source, names)| {
        names.iter().filter_map(|name| Some((*name, source.get(name)?)))
    });
    json!(fields.collect::<std::collections::BTreeMap<_, _>>())
}
