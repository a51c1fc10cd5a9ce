//! Manages links, domains, owners, keys, members and webhooks, and runs the operator's tasks.

mod domains;
mod keys;
mod links;
mod members;
mod meta;
mod owners;
mod tasks;
mod webhooks;

use axum::Router;
use serde_json::Value;
use shortfuse_runtime::{Error, http};
use shortfuse_service::Service;
use shortfuse_web::api::Routes;
use utoipa_axum::routes;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(links::list_links))
        .routes(routes!(links::get_link, links::edit_link, links::delete_link))
        .routes(routes!(links::restore_link))
        .routes(routes!(links::transfer_link))
        .routes(routes!(domains::create_domain, domains::list_domains))
        .routes(routes!(domains::edit_domain))
        .routes(routes!(webhooks::create_webhook, webhooks::list_webhooks))
        .routes(routes!(webhooks::delete_webhook))
        .routes(routes!(owners::create_owner, owners::list_owners))
        .routes(routes!(owners::get_owner, owners::edit_owner))
        .routes(routes!(keys::create_key, keys::list_keys))
        .routes(routes!(keys::revoke_key))
        .routes(routes!(members::add_member, members::list_members))
        .routes(routes!(members::remove_member))
        .routes(routes!(meta::health))
        .routes(routes!(meta::openapi))
}

/// An event with a top-level `task` can only come from a direct invocation, which IAM guards: API
/// Gateway builds its events itself, and puts what a client sent further in.
pub async fn handle(router: &Router, service: &Service, event: Value) -> Result<Value, Error> {
    if event.get("task").is_some() {
        tasks::run(service, serde_json::from_value(event)?).await
    } else {
        Ok(serde_json::to_value(http::answer(router, serde_json::from_value(event)?).await?)?)
    }
}
