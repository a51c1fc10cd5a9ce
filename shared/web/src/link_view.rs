//! A link as its owner sees it.

use axum::{
    Json,
    http::header,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use serde::Serialize;
use shortfuse_core::{
    decision::Decision,
    link::{LinkState, Status},
};
use shortfuse_service::Settings;
use utoipa::ToSchema;

use crate::{wire::Time, wire_enum};

wire_enum!(
    /// The first that applies. Later releases may add more.
    LinkStatus = Status { Blocked, Deleted, Disabled, Expired, Exhausted, Warned, PendingReview, Active }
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
    redirect: u16,
    status: LinkStatus,
    expires_at: Option<Time>,
    click_limit: Option<u64>,
    clicks_left: Option<u64>,
    title: Option<String>,
    tags: Vec<String>,
    campaign: Option<String>,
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
    pub fn new(state: &LinkState, settings: &Settings, now: Timestamp) -> Self {
        let (link, options) = (&state.link, state.link.options.clone());
        Self {
            id: link.key.to_string(),
            code: link.key.code.to_string(),
            domain: link.key.domain.to_string(),
            short_url: settings.short_url.of(&link.key.code),
            url: link.destination.as_ref().map(ToString::to_string),
            redirect: options.redirect.into(),
            status: state.status(now).into(),
            expires_at: options.expires_at.map(Time),
            click_limit: options.click_limit,
            clicks_left: options.click_limit.map(|limit| limit.saturating_sub(state.clicks_spent)),
            title: options.title,
            tags: options.tags,
            campaign: options.campaign,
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
