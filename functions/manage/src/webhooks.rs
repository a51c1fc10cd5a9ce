use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::webhook::Webhook;
use shortfuse_service::Service;
use shortfuse_store::LastDelivery;
use shortfuse_web::Result;
use shortfuse_web::choices::WebhookEvent;
use shortfuse_web::extract::{Auth, Body, Route};
use shortfuse_web::wire::{List, Time};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = Webhook)]
pub struct WebhookView {
    id: String,
    url: String,
    /// Empty for all.
    events: Vec<String>,
    /// Verifies the signatures. It is shown only when the webhook is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    created_at: Time,
    last_attempt_at: Option<Time>,
    /// Why the last attempt failed.
    last_error: Option<String>,
}

impl From<(Webhook, Option<LastDelivery>)> for WebhookView {
    fn from((webhook, last): (Webhook, Option<LastDelivery>)) -> Self {
        Self {
            id: webhook.id.to_string(),
            url: webhook.url.to_string(),
            events: webhook.events,
            secret: None,
            created_at: Time(webhook.created_at),
            last_attempt_at: last.as_ref().map(|last| Time(last.at)),
            last_error: last.and_then(|last| last.error),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateWebhook {
    /// An https URL on the public internet.
    #[schema(example = "https://hooks.example/shortfuse")]
    url: String,
    /// All by default.
    #[schema(value_type = Option<Vec<WebhookEvent>>, example = json!(["link.blocked", "appeal.resolved"]))]
    events: Option<Vec<String>>,
}

/// Add a webhook
#[utoipa::path(post, path = "/v1/owners/{id}/webhooks", tag = "owners", request_body = CreateWebhook,
    params(("id" = String, Path)), responses((status = 201, description = "The webhook, with its secret", body = WebhookView)))]
pub async fn create_webhook(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
    Body(body): Body<CreateWebhook>,
) -> Result<(StatusCode, Json<WebhookView>)> {
    let webhook =
        service.create_webhook(&caller, &owner, &body.url, body.events.unwrap_or_default()).await?;
    Ok((
        StatusCode::CREATED,
        Json(WebhookView { secret: Some(webhook.secret.clone()), ..(webhook, None).into() }),
    ))
}

/// List an owner's webhooks
#[utoipa::path(get, path = "/v1/owners/{id}/webhooks", tag = "owners",
    params(("id" = String, Path)), responses((status = 200, description = "All of them", body = List<WebhookView>)))]
pub async fn list_webhooks(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
) -> Result<Json<List<WebhookView>>> {
    Ok(Json(List::whole(service.webhooks(&caller, &owner).await?)))
}

/// Remove a webhook
#[utoipa::path(delete, path = "/v1/owners/{id}/webhooks/{webhook}", tag = "owners",
    params(("id" = String, Path), ("webhook" = String, Path)), responses((status = 204, description = "Removed, with what was waiting for it")))]
pub async fn delete_webhook(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route((owner, id)): Route<(String, String)>,
) -> Result<StatusCode> {
    service.delete_webhook(&caller, &owner, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
