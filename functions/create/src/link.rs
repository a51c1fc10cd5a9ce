use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse};
use serde::Deserialize;
use serde_json::Value;
use shortfuse_core::digest::sha256_hex;
use shortfuse_core::ids::{DomainId, LinkKey};
use shortfuse_core::link::{Options, Redirect};
use shortfuse_core::password::HashedPassword;
use shortfuse_service::links::{Idempotency, Imported, NewLink};
use shortfuse_service::{Codes, Service};
use shortfuse_web::choices::RedirectStatus;
use shortfuse_web::extract::{Auth, Body, Client, from_object};
use shortfuse_web::link_input::{Rule, Variant, parse_rules, parse_variants};
use shortfuse_web::link_view::LinkView;
use shortfuse_web::wire::Time;
use shortfuse_web::{Kind, Problem, Result};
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
    /// 302 by default. The destination of a 301 or 308 link can never change.
    #[schema(value_type = Option<RedirectStatus>)]
    redirect: Option<u16>,
    /// Return your active link with this destination and these options, if there is one.
    dedupe: Option<bool>,
    #[schema(max_length = 300)]
    title: Option<String>,
    #[schema(max_items = 20)]
    tags: Option<Vec<String>>,
    #[schema(max_length = 100)]
    campaign: Option<String>,
    /// Until then visitors get a 404 page.
    starts_at: Option<Time>,
    /// Where visitors go once the link has expired. Never after a block.
    fallback_url: Option<String>,
    /// Add the visitor's query to the destination.
    forward_query: Option<bool>,
    #[schema(min_length = 1, max_length = 200)]
    password: Option<String>,
    /// The first that applies to a visitor gives the destination.
    #[schema(max_items = 10)]
    rules: Option<Vec<Rule>>,
    /// Visitors to whom no rule applies are split among these, instead of going to `url`.
    #[schema(max_items = 5)]
    variants: Option<Vec<Variant>>,
    import: Option<Import>,
}

/// What a link brings from another shortener. Sending it again returns the same link.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// Kept exactly, although it would not pass as an alias.
    #[schema(min_length = 1, max_length = 190)]
    code: Option<String>,
    created_at: Option<Time>,
    clicks: Option<u64>,
    /// Of its `click_limit`.
    clicks_left: Option<u64>,
    disabled: Option<bool>,
    /// From a Shortfuse export.
    password_hash: Option<String>,
}

impl CreateLink {
    pub async fn parse(self, service: &Service) -> shortfuse_service::Result<NewLink> {
        let password = match (
            self.password,
            self.import.as_ref().and_then(|import| import.password_hash.as_ref()),
        ) {
            (Some(password), _) => Some(service.hash_password(password).await?),
            (None, hash) => hash.map(|hash| HashedPassword::parse(hash)).transpose()?,
        };
        let options = Options {
            redirect: self.redirect.map(Redirect::try_from).transpose()?.unwrap_or_default(),
            expires_at: self.expires_at.map(|time| time.0),
            click_limit: self.click_limit,
            title: self.title,
            tags: self.tags.unwrap_or_default(),
            campaign: self.campaign,
            starts_at: self.starts_at.map(|time| time.0),
            fallback_url: self
                .fallback_url
                .map(|url| service.parse_destination_in("fallback_url", &url))
                .transpose()?,
            forward_query: self.forward_query.unwrap_or(false),
            password,
            rules: parse_rules(service, self.rules.unwrap_or_default())?,
            variants: parse_variants(service, self.variants.unwrap_or_default())?,
        };
        let imported = self.import.map(
            |Import { code, created_at, clicks, clicks_left, disabled, .. }| Imported {
                code,
                created_at: created_at.map(|time| time.0),
                clicks,
                clicks_left,
                disabled: disabled.unwrap_or(false),
            },
        );
        Ok(NewLink {
            url: self.url,
            alias: self.alias,
            domain: self.domain,
            options,
            dedupe: self.dedupe.unwrap_or(false),
            imported,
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
        (status = 200, description = "The link that `dedupe` or a repeated import found", body = LinkView),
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
    let idempotency = idempotency_key(&headers)?.map(|key| idempotency(key.to_owned(), &mut body));
    let new = from_object::<CreateLink>(body)?.parse(&service).await?;
    let created = service.create_link(&codes, &caller, network, new, idempotency.as_ref()).await?;
    Ok((
        if created.is_new { StatusCode::CREATED } else { StatusCode::OK },
        [(header::LOCATION, format!("/v1/links/{}", name_in_a_route(&created.state.link.key)))],
        AppendHeaders(created.is_replay.then_some(("idempotent-replayed", "true"))),
        LinkView::at(&created.state, &service, created.at),
    ))
}

fn name_in_a_route(key: &LinkKey) -> String {
    let is_plain = key.domain == DomainId::default()
        && key.code.in_url().to_string() == key.code.as_str()
        && !key.code.as_str().contains('/');
    if is_plain { key.code.to_string() } else { key.to_string() }
}

pub fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=255).contains(&key.len()));
    key.map(Some).ok_or_else(|| {
        Problem::new(Kind::InvalidRequest, "Idempotency-Key must be 1 to 255 ASCII characters")
    })
}

/// Bodies that differ only in spacing or in the order of fields are the same request.
pub fn idempotency(key: String, body: &mut Value) -> Idempotency {
    body.sort_all_objects();
    // The key is stored only as a hash, so as a salt it keeps a password from being guessed at.
    let salt = if body.get("password").is_some() { key.as_str() } else { "" };
    Idempotency { request_hash: sha256_hex(format!("{salt}{body}")), key }
}
