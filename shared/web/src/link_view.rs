//! A link as its owner sees it.

use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde::Serialize;
use shortfuse_core::decision::Decision;
use shortfuse_core::link::{LinkState, Status};
use shortfuse_service::Service;
use utoipa::ToSchema;

use crate::choices::RedirectStatus;
use crate::link_input::{Rule, Variant};
use crate::wire::Time;
use crate::wire_enum;

wire_enum!(
    /// The first that applies. Later releases may add more.
    LinkStatus = Status { Blocked, Deleted, Disabled, Expired, Exhausted, Scheduled, Warned, PendingReview, Active }
);

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkView {
    /// Never changes, and stands for the code and domain in any route.
    id: String,
    code: String,
    domain: String,
    short_url: String,
    /// `null` once a deleted link has been purged.
    url: Option<String>,
    #[schema(value_type = RedirectStatus)]
    redirect: u16,
    status: LinkStatus,
    expires_at: Option<Time>,
    click_limit: Option<u64>,
    clicks_left: Option<u64>,
    title: Option<String>,
    tags: Vec<String>,
    campaign: Option<String>,
    starts_at: Option<Time>,
    fallback_url: Option<String>,
    forward_query: bool,
    has_password: bool,
    /// Only in a list with `password_hashes=true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password_hash: Option<String>,
    rules: Vec<Rule>,
    variants: Vec<Variant>,
    /// What another shortener had counted. Statistics do not include them.
    imported_clicks: Option<u64>,
    /// Until then visitors see a page that names the destination's host before they go on.
    interstitial_until: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<Ruling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<Ruling>,
    created_at: Time,
    updated_at: Time,
    /// When a deleted link can no longer be restored.
    restorable_until: Option<Time>,
    #[serde(skip)]
    revision: u64,
}

/// A block or a warning, as far as the owner may know it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Ruling {
    id: String,
    reason: String,
    legal: bool,
    at: Time,
}

impl From<&Decision> for Ruling {
    fn from(decision: &Decision) -> Self {
        Self {
            id: decision.id.to_string(),
            reason: decision.reason.clone(),
            legal: decision.legal,
            at: Time(decision.at),
        }
    }
}

impl LinkView {
    pub fn new(state: &LinkState, service: &Service) -> Self {
        Self::at(state, service, service.now())
    }

    pub fn at(state: &LinkState, service: &Service, now: Timestamp) -> Self {
        let (link, options) = (&state.link, state.link.options.clone());
        Self {
            id: link.key.to_string(),
            code: link.code().to_string(),
            domain: link.key.domain.to_string(),
            short_url: service.short_url(&link.key.domain, link.code()),
            url: link.destination.as_ref().map(ToString::to_string),
            redirect: options.redirect.into(),
            status: state.status(now).into(),
            expires_at: options.expires_at.map(Time),
            click_limit: options.click_limit,
            clicks_left: options.click_limit.map(|limit| limit.saturating_sub(state.clicks_spent)),
            title: options.title,
            tags: options.tags,
            campaign: options.campaign,
            starts_at: options.starts_at.map(Time),
            fallback_url: options.fallback_url.map(|url| url.to_string()),
            forward_query: options.forward_query,
            has_password: options.password.is_some(),
            password_hash: None,
            rules: options.rules.into_iter().map(Into::into).collect(),
            variants: options.variants.into_iter().map(Into::into).collect(),
            imported_clicks: link.imported_clicks,
            interstitial_until: link.caution_until.filter(|until| now < *until).map(Time),
            block: state.block().map(Ruling::from),
            warning: state.ruling().filter(|ruling| !ruling.is_block()).map(Ruling::from),
            created_at: Time(link.created_at),
            updated_at: Time(link.updated_at),
            restorable_until: link.restorable_until().map(Time),
            revision: link.revision,
        }
    }
}

impl IntoResponse for LinkView {
    fn into_response(self) -> Response {
        ([(header::ETAG, format!("\"{}\"", self.revision))], Json(self)).into_response()
    }
}
