use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{AppendHeaders, IntoResponse},
};
use serde::Deserialize;
use serde_json::Value;
use shortfuse_core::{
    Invalid,
    digest::sha256_hex,
    link::{Options, Redirect},
};
use shortfuse_service::{
    Codes, Service,
    links::{Idempotency, NewLink},
};
use shortfuse_web::{
    Kind, Problem, Result,
    extract::{Auth, Body, Client, from_object},
    link_view::LinkView,
    wire::Time,
};
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateLink {
    /// An http or https URL of at most 2,048 characters, unless the operator allows more.
    #[schema(example = "https://example.com/spring-sale")]
    url: String,
    /// A code of your choice. Under 7 characters it needs a paid plan.
    #[schema(pattern = "^[A-Za-z0-9_-]{4,30}$")]
    alias: Option<String>,
    /// The ID or host name of the short domain.
    domain: Option<String>,
    expires_at: Option<Time>,
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    click_limit: Option<u64>,
    /// 301, 302, 307 or 308. The destination of a 301 or 308 link can never change.
    #[schema(default = 302)]
    redirect: Option<u16>,
    /// Return your active link with this destination and these options, if there is one.
    dedupe: Option<bool>,
    #[schema(max_length = 300)]
    title: Option<String>,
    #[schema(max_items = 20)]
    tags: Option<Vec<String>>,
    #[schema(max_length = 100)]
    campaign: Option<String>,
}

impl TryFrom<CreateLink> for NewLink {
    type Error = Invalid;

    fn try_from(body: CreateLink) -> Result<Self, Invalid> {
        let options = Options {
            redirect: body.redirect.map(Redirect::try_from).transpose()?.unwrap_or_default(),
            expires_at: body.expires_at.map(|time| time.0),
            click_limit: body.click_limit,
            title: body.title,
            tags: body.tags.unwrap_or_default(),
            campaign: body.campaign,
        };
        Ok(Self {
            url: body.url,
            alias: body.alias,
            domain: body.domain,
            options,
            dedupe: body.dedupe.unwrap_or(false),
        })
    }
}

/// Create a link
#[utoipa::path(
    post, path = "/v1/links", tag = "links", request_body = CreateLink,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false,
        description = "For 24 hours, a request with this key and body gets the first one's answer.")),
    responses(
        (status = 201, description = "The new link", body = LinkView),
        (status = 200, description = "The link that `dedupe` found", body = LinkView),
        (status = 409, description = "`alias-unavailable`"),
        (status = 422, description = "`destination-blocked` or `idempotency-key-reused`"),
        (status = 429, description = "`rate-limited`"),
    )
)]
pub async fn create_link(
    State(service): State<Arc<Service>>,
    Extension(codes): Extension<Arc<Codes>>,
    Auth(caller): Auth,
    Client(network): Client,
    headers: HeaderMap,
    Body(mut body): Body<Value>,
) -> Result<impl IntoResponse> {
    let idempotency = idempotency(&headers, &mut body)?;
    let new = from_object::<CreateLink>(body)?.try_into()?;
    let created = service.create_link(&codes, &caller, network, new, idempotency.as_ref()).await?;
    Ok((
        if created.is_new { StatusCode::CREATED } else { StatusCode::OK },
        [(header::LOCATION, format!("/v1/links/{}", created.state.link.key.code.in_url()))],
        AppendHeaders(created.is_replay.then_some(("idempotent-replayed", "true"))),
        LinkView::new(&created.state, service.settings(), created.at),
    ))
}

/// Bodies that differ only in spacing or in the order of fields are the same request.
fn idempotency(headers: &HeaderMap, body: &mut Value) -> Result<Option<Idempotency>> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=255).contains(&key.len()));
    let key = key.ok_or_else(|| {
        Problem::new(Kind::InvalidRequest, "Idempotency-Key must be 1 to 255 ASCII characters")
    })?;
    body.sort_all_objects();
    Ok(Some(Idempotency { key: key.to_owned(), request_hash: sha256_hex(body.to_string()) }))
}
