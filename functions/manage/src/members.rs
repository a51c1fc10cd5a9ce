use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::account::Member;
use shortfuse_service::{NewMember, Service};
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Body, Query, Route};
use shortfuse_web::wire::{List, Paging, Time};
use utoipa::ToSchema;

use crate::owners::Role;

#[derive(Serialize, ToSchema)]
#[schema(as = Member)]
pub struct MemberView {
    id: String,
    issuer: String,
    subject: String,
    role: Role,
    created_at: Time,
}

impl From<Member> for MemberView {
    fn from(Member { id, issuer, subject, role, created_at, .. }: Member) -> Self {
        Self {
            id: id.to_string(),
            issuer,
            subject,
            role: role.into(),
            created_at: Time(created_at),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddMember {
    /// The `sub` claim of the member's tokens.
    subject: String,
    /// Their `iss` claim: the deployment's issuer by default.
    issuer: Option<String>,
    /// `owner` by default.
    role: Option<Role>,
}

/// Add a member, who signs in through OIDC
#[utoipa::path(
    post, path = "/v1/owners/{id}/members", tag = "owners", request_body = AddMember, params(("id" = String, Path)),
    responses((status = 201, description = "The new member", body = MemberView), (status = 409, description = "`conflict`: already a member"))
)]
pub async fn add_member(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
    Body(body): Body<AddMember>,
) -> Result<(StatusCode, Json<MemberView>)> {
    let new = NewMember {
        issuer: body.issuer,
        subject: body.subject,
        role: body.role.unwrap_or(Role::Owner).into(),
    };
    Ok((StatusCode::CREATED, Json(service.add_member(&caller, &owner, new).await?.into())))
}

/// List an owner's members
#[utoipa::path(
    get, path = "/v1/owners/{id}/members", tag = "owners", params(("id" = String, Path), Paging),
    responses((status = 200, description = "A page", body = List<MemberView>))
)]
pub async fn list_members(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<MemberView>>> {
    Ok(Json(List::of(
        service.members(&caller, &owner, &paging.request()?).await?,
        MemberView::from,
    )))
}

/// Remove a member
#[utoipa::path(
    delete, path = "/v1/owners/{id}/members/{member}", tag = "owners", params(("id" = String, Path), ("member" = String, Path)),
    responses((status = 204, description = "Removed"))
)]
pub async fn remove_member(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route((owner, member)): Route<(String, String)>,
) -> Result<StatusCode> {
    service.remove_member(&caller, &owner, &member).await?;
    Ok(StatusCode::NO_CONTENT)
}
