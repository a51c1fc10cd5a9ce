//! Appeals, from the owner's side.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::review::Review;
use shortfuse_service::Service;
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Body, Client, NamedLink};
use shortfuse_web::wire::{List, OnDomain, Time};
use utoipa::ToSchema;

use crate::reviews::Outcome;

#[derive(Serialize, ToSchema)]
pub struct Appeal {
    id: String,
    opened_at: Time,
    message: String,
    /// `null` until an analyst has answered, as are the next two.
    outcome: Option<Outcome>,
    reason: Option<String>,
    answered_at: Option<Time>,
}

impl From<Review> for Appeal {
    fn from(Review { link, opened_at, latest_message, resolution, .. }: Review) -> Self {
        Self {
            id: link.to_string(),
            opened_at: Time(opened_at),
            message: latest_message,
            outcome: resolution.as_ref().map(|resolution| resolution.outcome.into()),
            answered_at: resolution.as_ref().map(|resolution| Time(resolution.at)),
            reason: resolution.map(|resolution| resolution.reason),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FileAppeal {
    #[schema(min_length = 1, max_length = 2000)]
    message: String,
}

/// Appeal against a block or a warning
#[utoipa::path(
    post, path = "/v1/links/{code}/appeals", tag = "links", request_body = FileAppeal, params(("code" = String, Path), OnDomain),
    responses((status = 201, description = "Filed, or added to the open appeal", body = Appeal), (status = 409, description = "`conflict`: nothing to appeal"))
)]
pub async fn appeal(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Client(network): Client,
    NamedLink(link): NamedLink,
    Body(body): Body<FileAppeal>,
) -> Result<(StatusCode, Json<Appeal>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.appeal(&caller, network, &link, &body.message).await?.into()),
    ))
}

/// Read a link's latest appeal and its answer
#[utoipa::path(
    get, path = "/v1/links/{code}/appeals", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "One appeal or none", body = List<Appeal>))
)]
pub async fn list_own_appeals(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
) -> Result<Json<List<Appeal>>> {
    Ok(Json(List::whole(service.own_appeal(&caller, &link).await?)))
}
