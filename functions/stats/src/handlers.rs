use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use shortfuse_clicks::report::Buckets;
use shortfuse_core::Invalid;
use shortfuse_service::Service;
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Query, Route};
use shortfuse_web::wire::OnDomain;
use utoipa::{IntoParams, ToSchema};

use crate::view::{Granularity, Stats};

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Asked {
    /// A time, or a date in `tz`. The range grows to whole buckets. By default 30 days or 24 hours before `to`.
    from: Option<String>,
    /// Not included. By default now.
    to: Option<String>,
    /// `day` by default. A range has at most 750 buckets.
    #[param(inline)]
    granularity: Option<Granularity>,
    /// An IANA time zone; UTC by default.
    tz: Option<String>,
    /// `Accept: text/csv` works too.
    #[param(inline)]
    format: Option<Format>,
    // Each of these is for one route, which documents it.
    #[param(ignore)]
    domain: Option<String>,
    #[param(ignore)]
    campaign: Option<String>,
}

impl Asked {
    fn granularity(&self) -> Granularity {
        self.granularity.unwrap_or(Granularity::Day)
    }

    fn buckets(&self, service: &Service) -> Result<Buckets, Invalid> {
        fn given(value: &Option<String>) -> Option<&str> {
            value.as_deref().filter(|value| !value.is_empty())
        }
        Buckets::new(
            given(&self.from),
            given(&self.to),
            self.granularity().into(),
            given(&self.tz),
            service.now(),
        )
    }

    fn respond(&self, headers: &HeaderMap, stats: Stats) -> Response {
        let accepts_csv = headers
            .get(header::ACCEPT)
            .is_some_and(|accept| accept.as_bytes().starts_with(b"text/csv"));
        if self.format.map_or(accepts_csv, |format| format == Format::Csv) {
            ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], crate::csv::render(&stats))
                .into_response()
        } else {
            Json(stats).into_response()
        }
    }
}

/// A link's clicks
#[utoipa::path(
    get, path = "/v1/links/{code}/stats", tag = "statistics", params(("code" = String, Path), Asked, OnDomain),
    responses((status = 200, description = "The statistics", content((Stats = "application/json"), (String = "text/csv"))))
)]
pub async fn link_stats(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(code): Route<String>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> Result<Response> {
    if asked.campaign.is_some() {
        return Err(Invalid::new("campaign", "is for /v1/stats, not for one link").into());
    }
    let key = service.link_key(&code, asked.domain.as_deref()).await?;
    let report = service.link_stats(&caller, &key, asked.buckets(&service)?).await?;
    Ok(asked.respond(&headers, Stats::new(&report, asked.granularity(), None, &service)))
}

/// The clicks on all your links or on one campaign, and the top links
#[utoipa::path(
    get, path = "/v1/stats", tag = "statistics",
    params(Asked, ("campaign" = Option<String>, Query, nullable = false, description = "Only the clicks on links that were in this campaign at the time.")),
    responses((status = 200, description = "The statistics", content((Stats = "application/json"), (String = "text/csv"))))
)]
pub async fn owner_stats(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> Result<Response> {
    if asked.domain.is_some() {
        return Err(Invalid::new("domain", "is for one link: totals cover all domains").into());
    }
    let (report, top) =
        service.owner_stats(&caller, asked.campaign.as_deref(), asked.buckets(&service)?).await?;
    Ok(asked.respond(&headers, Stats::new(&report, asked.granularity(), Some(top), &service)))
}
