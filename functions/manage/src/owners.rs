use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::access;
use shortfuse_core::account::{self, Owner};
use shortfuse_service::{NewOwner, OwnerPatch, Service};
use shortfuse_web::extract::{Auth, Body, Query, Route};
use shortfuse_web::link_view::Ruling;
use shortfuse_web::wire::{List, Paging, Time, present};
use shortfuse_web::{Result, wire_enum};
use utoipa::ToSchema;

wire_enum!(Plan = account::Plan { Free, Paid });
wire_enum!(Role = access::Role { Owner, Analyst, Admin });

/// A workspace.
#[derive(Serialize, ToSchema)]
#[schema(as = Owner)]
pub struct OwnerView {
    id: String,
    name: String,
    plan: Plan,
    verified: bool,
    email: Option<String>,
    #[schema(format = Int64, maximum = 4294967295_u32)]
    writes_per_minute: Option<u32>,
    trusted_hosts: Vec<String>,
    auto_suspend: bool,
    /// Shown when one owner is read, if it is suspended.
    #[serde(skip_serializing_if = "Option::is_none")]
    suspension: Option<Ruling>,
    created_at: Time,
}

impl From<Owner> for OwnerView {
    fn from(owner: Owner) -> Self {
        Self {
            id: owner.id.to_string(),
            name: owner.name,
            plan: owner.plan.into(),
            verified: owner.verified,
            email: owner.email,
            writes_per_minute: owner.writes_per_minute,
            trusted_hosts: owner.trusted_hosts,
            auto_suspend: owner.auto_suspend,
            suspension: None,
            created_at: Time(owner.created_at),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateOwner {
    #[schema(min_length = 1, max_length = 100)]
    name: String,
    /// `free` by default.
    plan: Option<Plan>,
    /// An unverified owner's new links show an interstitial for 24 hours.
    #[schema(default = true)]
    verified: Option<bool>,
    /// Where notices go. No API key can change it later.
    email: Option<String>,
}

/// Create an owner
#[utoipa::path(post, path = "/v1/owners", tag = "owners", request_body = CreateOwner, responses((status = 201, description = "The new owner", body = OwnerView)))]
pub async fn create_owner(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Body(body): Body<CreateOwner>,
) -> Result<(StatusCode, Json<OwnerView>)> {
    let plan = body.plan.unwrap_or(Plan::Free).into();
    let new = NewOwner {
        name: body.name,
        plan,
        verified: body.verified.unwrap_or(true),
        email: body.email,
    };
    Ok((StatusCode::CREATED, Json(service.create_owner(&caller, new).await?.into())))
}

/// List owners
#[utoipa::path(get, path = "/v1/owners", tag = "owners", params(Paging), responses((status = 200, description = "A page", body = List<OwnerView>)))]
pub async fn list_owners(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<OwnerView>>> {
    Ok(Json(List::of(service.owners(&caller, &paging.request()?).await?, OwnerView::from)))
}

/// Read an owner
#[utoipa::path(
    get, path = "/v1/owners/{id}", tag = "owners", params(("id" = String, Path, description = "The owner's ID, or `me`")),
    responses((status = 200, description = "The owner", body = OwnerView))
)]
pub async fn get_owner(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
) -> Result<Json<OwnerView>> {
    let owner = service.owner(&caller, &id).await?;
    let suspension = service.suspension(&owner.id).await?.as_ref().map(Ruling::from);
    Ok(Json(OwnerView { suspension, ..owner.into() }))
}

/// A merge patch.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditOwner {
    name: Option<String>,
    plan: Option<Plan>,
    verified: Option<bool>,
    /// Once set, only an admin who signed in through OIDC can change it.
    #[serde(default, deserialize_with = "present")]
    email: Option<Option<String>>,
    /// Replaces the plan's and the network's rate limit.
    #[serde(default, deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295_u32)]
    writes_per_minute: Option<Option<u32>>,
    /// Links to these hosts skip the destination's rate limit, paid look-ups and the edit interstitial.
    #[serde(default, deserialize_with = "present")]
    trusted_hosts: Option<Option<Vec<String>>>,
    /// Whether repeated blocks suspend this owner without an analyst.
    auto_suspend: Option<bool>,
}

/// Edit an owner
#[utoipa::path(
    patch, path = "/v1/owners/{id}", tag = "owners", request_body = EditOwner, params(("id" = String, Path)),
    responses((status = 200, description = "The owner as it now is", body = OwnerView))
)]
pub async fn edit_owner(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
    Body(body): Body<EditOwner>,
) -> Result<Json<OwnerView>> {
    let patch = OwnerPatch {
        name: body.name,
        plan: body.plan.map(Into::into),
        verified: body.verified,
        email: body.email,
        writes_per_minute: body.writes_per_minute,
        auto_suspend: body.auto_suspend,
        trusted_hosts: body.trusted_hosts.map(Option::unwrap_or_default),
    };
    Ok(Json(service.update_owner(&caller, &id, patch).await?.into()))
}
