use std::sync::Arc;

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{StatusCode, header, request::Parts},
};
use serde::Deserialize;
use shortfuse_core::{
    access::Caller,
    edit::{Edit, Patch},
    ids::LinkKey,
    link::Redirect,
    network::Network,
};
use shortfuse_service::Service;
use shortfuse_web::{
    Problem, Result,
    extract::{Auth, Body, Client, NamedLink, Query},
    link_view::LinkView,
    wire::{List, OnDomain, Paging, Time, present},
};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LinkFilter {
    /// List the deleted links that can still be restored, instead of the rest.
    deleted: Option<bool>,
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
    let page = service.links(&caller, filter.deleted.unwrap_or(false), &page).await?;
    Ok(Json(List::of(page, |state| LinkView::new(&state, service.settings(), service.now()))))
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
    Ok(LinkView::new(&state, service.settings(), service.now()))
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
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false)]
    redirect: Option<u16>,
    #[serde(default, deserialize_with = "present")]
    expires_at: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    click_limit: Option<Option<u64>>,
    #[serde(default, deserialize_with = "present")]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    tags: Option<Option<Vec<String>>>,
    #[serde(default, deserialize_with = "present")]
    campaign: Option<Option<String>>,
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
    let patch = Patch {
        destination: body.url.map(|url| request.service.parse_destination(&url)).transpose()?,
        disabled: body.status.map(|status| status == OwnerStatus::Disabled),
        redirect: body.redirect.map(Redirect::try_from).transpose()?,
        expires_at: body.expires_at.map(|time| time.map(|time| time.0)),
        click_limit: body.click_limit,
        title: body.title,
        tags: body.tags.map(Option::unwrap_or_default),
        campaign: body.campaign,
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
        Ok(LinkView::new(&state, service.settings(), service.now()))
    }
}
