use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_service::Service;
use shortfuse_store::{Allowance, FeedStatus};
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Body, Query, Route};
use shortfuse_web::wire::{List, Paging, Time};
use utoipa::ToSchema;

use crate::decisions::{Aim, TargetScope};

#[derive(Serialize, ToSchema)]
#[schema(as = Allowance)]
pub struct AllowanceView {
    id: String,
    #[serde(flatten)]
    aim: Aim,
    reason: String,
    actor: String,
    at: Time,
}

impl From<Allowance> for AllowanceView {
    fn from(allowance: Allowance) -> Self {
        let (id, Allowance { pattern, reason, actor, at }) = (allowance.id(), allowance);
        Self { id, aim: (&pattern).into(), reason, actor: actor.to_string(), at: Time(at) }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Allow {
    /// `url`, `prefix` or `host`.
    scope: TargetScope,
    target: String,
    reason: String,
}

/// Shield destinations from feeds and outside sources
#[utoipa::path(
    post, path = "/v1/safety/allow-list", tag = "safety", request_body = Allow,
    responses((status = 201, description = "The new entry", body = AllowanceView), (status = 409, description = "`conflict`"))
)]
pub async fn allow(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Body(body): Body<Allow>,
) -> Result<(StatusCode, Json<AllowanceView>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.allow(&caller, body.scope.into(), &body.target, &body.reason).await?.into()),
    ))
}

/// List the allow list
#[utoipa::path(get, path = "/v1/safety/allow-list", tag = "safety", params(Paging), responses((status = 200, description = "A page", body = List<AllowanceView>)))]
pub async fn allow_list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<AllowanceView>>> {
    Ok(Json(List::of(service.allow_list(&caller, &paging.request()?).await?, AllowanceView::from)))
}

/// Remove an entry from the allow list
#[utoipa::path(delete, path = "/v1/safety/allow-list/{id}", tag = "safety", params(("id" = String, Path)), responses((status = 204, description = "Removed")))]
pub async fn disallow(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
) -> Result<StatusCode> {
    service.disallow(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
#[schema(as = Feed)]
pub struct FeedView {
    name: String,
    /// Of the last good download, as is `unreadable`.
    entries: u64,
    unreadable: u64,
    attempted_at: Time,
    succeeded_at: Option<Time>,
    /// Why the last attempt was set aside.
    error: Option<String>,
    /// Up to ten entries that name one of this deployment's own domains.
    own_entries: Vec<String>,
}

impl From<FeedStatus> for FeedView {
    fn from(
        FeedStatus {
            name,
            entries,
            unreadable,
            attempted_at,
            succeeded_at,
            error,
            own_entries,
            ..
        }: FeedStatus,
    ) -> Self {
        Self {
            name,
            entries,
            unreadable,
            attempted_at: Time(attempted_at),
            succeeded_at: succeeded_at.map(Time),
            error,
            own_entries,
        }
    }
}

/// The feeds' health
#[utoipa::path(get, path = "/v1/safety/feeds", tag = "safety", responses((status = 200, description = "All feeds", body = List<FeedView>)))]
pub async fn list_feeds(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
) -> Result<Json<List<FeedView>>> {
    Ok(Json(List::whole(service.feeds(&caller).await?)))
}
