use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::{Extension, Json};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shortfuse_core::Invalid;
use shortfuse_core::access::Scope;
use shortfuse_service::links::MOST_ROWS;
use shortfuse_service::{Codes, Error, Service};
use shortfuse_web::extract::{Auth, Body, Client, from_object};
use shortfuse_web::link_view::LinkView;
use shortfuse_web::{Problem, Result};
use utoipa::ToSchema;

use crate::link::{CreateLink, idempotency, idempotency_key};

const BATCH_BODY_LIMIT: usize = 4 << 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateLinks {
    /// Each row is a `CreateLink`. One that is not gets its own problem, and the rest go on.
    #[schema(min_items = 1, max_items = 100)]
    links: Vec<Value>,
    /// Check the rows and store nothing.
    dry_run: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct BatchResults {
    /// In the order of the rows.
    results: Vec<RowResult>,
}

#[derive(Serialize, ToSchema)]
pub struct RowResult {
    /// What `POST /v1/links` would have answered.
    status: u16,
    /// Absent for a new link in a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<LinkView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
    /// Seconds after which the row may be sent again.
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after: Option<i64>,
}

impl RowResult {
    fn of(result: Result<(bool, Option<LinkView>)>) -> Self {
        match result {
            Ok((is_new, link)) => Self {
                status: if is_new { 201 } else { 200 },
                link,
                problem: None,
                retry_after: None,
            },
            Err(problem) => Self {
                status: problem.status().as_u16(),
                link: None,
                retry_after: problem.retry_after_seconds(),
                problem: Some(problem),
            },
        }
    }
}

/// Create up to 100 links
///
/// Each row succeeds or fails by itself, and counts against the rate limits as one create.
#[utoipa::path(
    post, path = "/v1/link-batches", tag = "links", request_body = CreateLinks,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "Sending the batch again with this key creates only the rows that are still missing.")),
    responses((status = 200, description = "A link or a problem for each row", body = BatchResults))
)]
pub async fn create_links(
    State(service): State<Arc<Service>>,
    Extension(codes): Extension<Arc<Codes>>,
    Auth(caller): Auth,
    Client(network): Client,
    headers: HeaderMap,
    Body(body): Body<CreateLinks, BATCH_BODY_LIMIT>,
) -> Result<Json<BatchResults>> {
    caller.require(Scope::LinksWrite).map_err(Error::from)?;
    if !(1..=MOST_ROWS).contains(&body.links.len()) {
        return Err(Invalid::new("links", format!("must be 1 to {MOST_ROWS} rows")).into());
    }
    let (key, mut rows, mut refusals) = (idempotency_key(&headers)?, Vec::new(), Vec::new());
    for (at, mut row) in body.links.into_iter().enumerate() {
        let idempotency = key.map(|key| idempotency(format!("{key}\n{at}"), &mut row));
        let parsed = async { Ok(from_object::<CreateLink>(row)?.parse(&service).await?) }.await;
        refusals.push(parsed.map(|new| rows.push((new, idempotency))).err());
    }
    let results: Vec<shortfuse_service::Result<_>> = if body.dry_run == Some(true) {
        let rehearsals: Vec<_> = rows
            .into_iter()
            .map(|(new, _)| Box::pin(service.rehearse_link(&caller, new)))
            .collect();
        let found = stream::iter(rehearsals).buffered(16).collect::<Vec<_>>().await.into_iter();
        found
            .map(|found| {
                found.map(|state| {
                    (state.is_none(), state.map(|state| LinkView::new(&state, &service)))
                })
            })
            .collect()
    } else {
        let made = service.create_links(&codes, &caller, network, rows).await.into_iter();
        made.map(|made| {
            made.map(|made| (made.is_new, Some(LinkView::at(&made.state, &service, made.at))))
        })
        .collect()
    };
    let mut results = results.into_iter().map(|result| result.map_err(Problem::from));
    let in_order =
        refusals.into_iter().filter_map(|refusal| refusal.map(Err).or_else(|| results.next()));
    Ok(Json(BatchResults { results: in_order.map(RowResult::of).collect() }))
}
