use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shortfuse_core::access::Caller;
use shortfuse_core::link::LinkState;
use shortfuse_core::review::{self, Queue, Review};
use shortfuse_service::Service;
use shortfuse_service::safety::Answer;
use shortfuse_web::extract::{Auth, Body, Client, Query, Route};
use shortfuse_web::link_view::LinkView;
use shortfuse_web::wire::{List, Paging, Time};
use shortfuse_web::{Result, wire_enum};
use utoipa::ToSchema;

use crate::decisions::Receipt;

wire_enum!(
    /// `reinstate` lifts all that is in force on the link. `dismiss` and `uphold` change nothing.
    Outcome = review::Finding { Block, Warn, Reinstate, Dismiss, Uphold }
);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    short_url: String,
    #[schema(min_length = 1, max_length = 2000)]
    reason: String,
}

/// Report a link
#[utoipa::path(
    post, path = "/v1/reports", tag = "safety", security(()), request_body = Report,
    responses((status = 202, description = "An analyst will look at it", body = Object), (status = 429, description = "`rate-limited`"))
)]
pub async fn report(
    State(service): State<Arc<Service>>,
    Client(network): Client,
    Body(body): Body<Report>,
) -> Result<(StatusCode, Json<Value>)> {
    service.report(network, &body.short_url, &body.reason).await?;
    Ok((StatusCode::ACCEPTED, Json(json!({ "status": "received" }))))
}

/// All the reports about one link, or its owner's appeal.
#[derive(Serialize, ToSchema)]
#[schema(as = Review)]
pub struct ReviewView {
    /// The link's ID.
    id: String,
    opened_at: Time,
    /// How many reports or messages came.
    count: u64,
    /// From how many networks, counted up to 100.
    reporters: usize,
    /// People's clicks in the last 24 hours, when the latest one came.
    reach: u64,
    /// The latest.
    message: String,
    resolution: Option<ResolutionView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Resolution)]
pub struct ResolutionView {
    outcome: Outcome,
    reason: String,
    note: Option<String>,
    actor: String,
    at: Time,
}

impl From<Review> for ReviewView {
    fn from(review: Review) -> Self {
        Self {
            id: review.link.to_string(),
            opened_at: Time(review.opened_at),
            count: review.submissions,
            reporters: review.reporters.len(),
            reach: review.reach,
            message: review.latest_message,
            resolution: review.resolution.map(
                |review::Resolution { outcome, reason, note, actor, at }| ResolutionView {
                    outcome: outcome.into(),
                    reason,
                    note,
                    actor: actor.to_string(),
                    at: Time(at),
                },
            ),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Queued {
    #[serde(flatten)]
    review: ReviewView,
    link: LinkView,
}

impl Queued {
    fn new(service: &Service, review: Review, state: &LinkState) -> Self {
        Self { review: review.into(), link: LinkView::new(state, service) }
    }
}

async fn list(
    service: &Service,
    caller: &Caller,
    queue: Queue,
    paging: Paging,
) -> Result<Json<List<Queued>>> {
    let page = service.reviews(caller, queue, &paging.request()?).await?;
    Ok(Json(List::of(page, |(review, state)| Queued::new(service, review, &state))))
}

/// The reported and doubtful links, widest reach first
#[utoipa::path(get, path = "/v1/safety/reports", tag = "safety", params(Paging), responses((status = 200, description = "A page", body = List<Queued>)))]
pub async fn list_reports(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Queued>>> {
    list(&service, &caller, Queue::Reports, paging).await
}

/// The open appeals, widest reach first
#[utoipa::path(get, path = "/v1/safety/appeals", tag = "safety", params(Paging), responses((status = 200, description = "A page", body = List<Queued>)))]
pub async fn list_appeals(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Queued>>> {
    list(&service, &caller, Queue::Appeals, paging).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    outcome: Outcome,
    /// The owner sees this.
    reason: Option<String>,
    /// Only analysts see this.
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Resolved {
    #[serde(flatten)]
    queued: Queued,
    /// One for each decision that the outcome led to.
    receipts: Vec<Receipt>,
}

async fn resolve(
    service: &Service,
    caller: &Caller,
    queue: Queue,
    id: &str,
    body: Resolve,
) -> Result<Json<Resolved>> {
    let answer = Answer { outcome: body.outcome.into(), reason: body.reason, note: body.note };
    let (review, state, receipts) = service.resolve(caller, queue, id, answer).await?;
    Ok(Json(Resolved {
        queued: Queued::new(service, review, &state),
        receipts: receipts.into_iter().map(Into::into).collect(),
    }))
}

/// Answer a link's reports
#[utoipa::path(
    post, path = "/v1/safety/reports/{id}/resolve", tag = "safety", request_body = Resolve, params(("id" = String, Path)),
    responses((status = 200, description = "Resolved", body = Resolved), (status = 409, description = "`conflict`: resolved already"))
)]
pub async fn resolve_reports(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
    Body(body): Body<Resolve>,
) -> Result<Json<Resolved>> {
    resolve(&service, &caller, Queue::Reports, &id, body).await
}

/// Answer an appeal
#[utoipa::path(
    post, path = "/v1/safety/appeals/{id}/resolve", tag = "safety", request_body = Resolve, params(("id" = String, Path)),
    responses((status = 200, description = "Resolved", body = Resolved), (status = 409, description = "`conflict`: resolved already"))
)]
pub async fn resolve_appeal(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
    Body(body): Body<Resolve>,
) -> Result<Json<Resolved>> {
    resolve(&service, &caller, Queue::Appeals, &id, body).await
}
