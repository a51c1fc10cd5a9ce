use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::Deserialize;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::edit::{Edit, Patch};
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::Redirect;
use shortfuse_core::network::Network;
use shortfuse_service::Service;
use shortfuse_service::links::Filter;
use shortfuse_web::choices::RedirectStatus;
use shortfuse_web::extract::{Auth, Body, Client, NamedLink, Query};
use shortfuse_web::link_input::{Rule, Variant, parse_rules, parse_variants};
use shortfuse_web::link_view::{LinkStatus, LinkView};
use shortfuse_web::wire::{List, OnDomain, Paging, Time, present};
use shortfuse_web::{Problem, Result};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LinkFilter {
    /// List the deleted links that can still be restored, instead of the rest.
    deleted: Option<bool>,
    /// Words that must all be in the short URL, title, destinations, tags or campaign. A page ends after 2,000 links are examined.
    q: Option<String>,
    /// In any case.
    tag: Option<String>,
    campaign: Option<String>,
    /// The ID or host of a short domain.
    domain: Option<String>,
    #[param(inline)]
    status: Option<LinkStatus>,
    /// For an export. It takes `links:write`.
    password_hashes: Option<bool>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    #[param(minimum = 1, maximum = 100, default = 50)]
    limit: Option<usize>,
}

/// List your links, newest first
#[utoipa::path(get, path = "/v1/links", tag = "links", params(LinkFilter), responses((status = 200, description = "A page", body = List<LinkView>)))]
pub async fn list_links(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(filter): Query<LinkFilter>,
) -> Result<Json<List<LinkView>>> {
    let page = Paging { cursor: filter.cursor, limit: filter.limit }.request()?;
    let with_hashes = filter.password_hashes == Some(true);
    if with_hashes {
        caller.require(Scope::LinksWrite).map_err(shortfuse_service::Error::from)?;
    }
    let LinkFilter { deleted, q: search, tag, campaign, domain, status, .. } = filter;
    let filter = Filter {
        deleted: deleted.unwrap_or(false),
        tag,
        campaign,
        domain,
        status: status.map(Into::into),
        search,
    };
    Ok(Json(List::of(service.links(&caller, &filter, &page).await?, |state| {
        let mut view = LinkView::new(&state, &service);
        view.password_hash = state
            .link
            .options
            .password
            .filter(|_| with_hashes)
            .map(|hash| hash.as_str().to_owned());
        view
    })))
}

/// Read a link
#[utoipa::path(
    get, path = "/v1/links/{code}", tag = "links", params(("code" = String, Path, description = "The code, or the link's `id`"), OnDomain),
    responses((status = 200, description = "The link, with its `ETag`", body = LinkView))
)]
pub async fn get_link(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    NamedLink(key): NamedLink,
) -> Result<LinkView> {
    let state = service.link(&caller, &key).await?;
    Ok(LinkView::new(&state, &service))
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum OwnerStatus {
    Active,
    Disabled,
}

/// A merge patch: a field that is left out stays, and `null` clears one.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditLink {
    /// Only on a 302 or 307 link. Visitors then see an interstitial for 24 hours.
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false)]
    url: Option<String>,
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false)]
    status: Option<OwnerStatus>,
    /// A permanent link cannot become temporary.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = RedirectStatus)]
    redirect: Option<u16>,
    #[serde(default, deserialize_with = "present")]
    expires_at: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(minimum = 1, maximum = 1_000_000_000)]
    click_limit: Option<Option<u64>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 300)]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_items = 20)]
    tags: Option<Option<Vec<String>>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 100)]
    campaign: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    starts_at: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    fallback_url: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    forward_query: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(min_length = 1, max_length = 200)]
    password: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_items = 10)]
    rules: Option<Option<Vec<Rule>>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_items = 5)]
    variants: Option<Option<Vec<Variant>>>,
}

/// Edit, disable or enable a link
#[utoipa::path(
    patch, path = "/v1/links/{code}", tag = "links", request_body = EditLink,
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false)),
    responses(
        (status = 200, description = "The link as it now is", body = LinkView),
        (status = 409, description = "`link-blocked`, `link-deleted` or `link-permanent`"),
        (status = 412, description = "`precondition-failed`"),
        (status = 422, description = "`destination-blocked`"),
    )
)]
pub async fn edit_link(request: EditRequest, Body(body): Body<EditLink>) -> Result<LinkView> {
    let service = &request.service;
    let password = match body.password {
        Some(Some(password)) => Some(Some(service.hash_password(password).await?)),
        cleared => cleared.map(|_| None),
    };
    let fallback = |url: Option<String>| {
        url.map(|url| service.parse_destination_in("fallback_url", &url)).transpose()
    };
    let patch = Patch {
        destination: body.url.map(|url| service.parse_destination(&url)).transpose()?,
        disabled: body.status.map(|status| status == OwnerStatus::Disabled),
        redirect: body.redirect.map(Redirect::try_from).transpose()?,
        expires_at: body.expires_at.map(|time| time.map(|time| time.0)),
        click_limit: body.click_limit,
        title: body.title,
        tags: body.tags.map(Option::unwrap_or_default),
        campaign: body.campaign,
        starts_at: body.starts_at.map(|time| time.map(|time| time.0)),
        fallback_url: body.fallback_url.map(fallback).transpose()?,
        forward_query: body.forward_query.map(Option::unwrap_or_default),
        password,
        rules: body
            .rules
            .map(|rules| parse_rules(service, rules.unwrap_or_default()))
            .transpose()?,
        variants: body
            .variants
            .map(|all| parse_variants(service, all.unwrap_or_default()))
            .transpose()?,
    };
    request.apply(Edit::Patch(Box::new(patch))).await
}

/// Delete a link
///
/// It can be restored for 30 days. Its code stays reserved for good.
#[utoipa::path(
    delete, path = "/v1/links/{code}", tag = "links",
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 204, description = "Deleted"), (status = 409, description = "`link-blocked`"))
)]
pub async fn delete_link(request: EditRequest) -> Result<StatusCode> {
    request.apply(Edit::Delete).await.map(|_| StatusCode::NO_CONTENT)
}

/// Restore a deleted link
#[utoipa::path(
    post, path = "/v1/links/{code}/restore", tag = "links", params(("code" = String, Path), OnDomain),
    responses(
        (status = 200, description = "The link as it was before", body = LinkView),
        (status = 409, description = "`link-blocked`, or `link-deleted` after 30 days"),
    )
)]
pub async fn restore_link(request: EditRequest) -> Result<LinkView> {
    request.apply(Edit::Restore).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// The recipient's ID.
    owner: String,
    /// A key or token of the recipient, as its consent. An admin needs none.
    recipient_key: Option<String>,
}

/// Give a link to another owner
#[utoipa::path(
    post, path = "/v1/links/{code}/transfer", tag = "links", request_body = Transfer,
    params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "The link, now the recipient's", body = LinkView), (status = 409, description = "`link-blocked`, `link-deleted` or `conflict`"))
)]
pub async fn transfer_link(request: EditRequest, Body(body): Body<Transfer>) -> Result<LinkView> {
    let EditRequest { service, caller, network, key, .. } = request;
    let state = service
        .transfer_link(&caller, network, &key, &body.owner, body.recipient_key.as_deref())
        .await?;
    Ok(LinkView::new(&state, &service))
}

/// Who edits which link, and at which revisions.
pub struct EditRequest {
    service: Arc<Service>,
    caller: Caller,
    network: Network,
    key: LinkKey,
    revisions: Option<Vec<u64>>,
}

impl FromRequestParts<Arc<Service>> for EditRequest {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self> {
        let Auth(caller) = Auth::from_request_parts(parts, service).await?;
        let NamedLink(key) = NamedLink::from_request_parts(parts, service).await?;
        // A proxy may have weakened the tag or dropped its quotes. One that is no revision matches none.
        let revision =
            |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').parse().ok();
        let tags = parts.headers.get(header::IF_MATCH).filter(|tags| *tags != "*");
        let revisions = tags.map(|tags| {
            tags.to_str().unwrap_or_default().split(',').filter_map(revision).collect()
        });
        Ok(Self {
            service: service.clone(),
            caller,
            network: Client::of(&parts.extensions).0,
            key,
            revisions,
        })
    }
}

impl EditRequest {
    async fn apply(self, edit: Edit) -> Result<LinkView> {
        let service = &self.service;
        let state = service
            .edit_link(&self.caller, self.network, &self.key, &edit, self.revisions.as_deref())
            .await?;
        Ok(LinkView::new(&state, service))
    }
}
