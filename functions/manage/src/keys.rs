use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::account::ApiKey;
use shortfuse_service::{IssuedKey, NewKey, Service};
use shortfuse_web::Result;
use shortfuse_web::choices::KeyScope;
use shortfuse_web::extract::{Auth, Body, Query, Route};
use shortfuse_web::wire::{List, Paging, Time};
use utoipa::ToSchema;

use crate::owners::Role;

#[derive(Serialize, ToSchema)]
#[schema(as = Key)]
pub struct KeyView {
    id: String,
    owner: String,
    name: Option<String>,
    role: Role,
    scopes: Vec<String>,
    created_at: Time,
    expires_at: Option<Time>,
    revoked_at: Option<Time>,
}

impl From<ApiKey> for KeyView {
    fn from(key: ApiKey) -> Self {
        Self {
            id: key.id.to_string(),
            owner: key.owner.to_string(),
            role: key.role.into(),
            scopes: key.granted_scopes().iter().map(|scope| scope.name().to_owned()).collect(),
            name: key.name,
            created_at: Time(key.created_at),
            expires_at: key.expires_at.map(Time),
            revoked_at: key.revoked_at.map(Time),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = IssuedKey)]
pub struct IssuedKeyView {
    /// The bearer token. It is shown only this once.
    key: String,
    #[serde(flatten)]
    view: KeyView,
}

impl From<IssuedKey> for IssuedKeyView {
    fn from(issued: IssuedKey) -> Self {
        Self { key: issued.token.reveal(), view: issued.key.into() }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateKey {
    /// `owner` by default.
    role: Option<Role>,
    #[schema(max_length = 100)]
    name: Option<String>,
    /// Narrows the key to some of its role's scopes.
    #[schema(value_type = Option<Vec<KeyScope>>, example = json!(["links:read", "stats:read"]))]
    scopes: Option<Vec<String>>,
    expires_at: Option<Time>,
}

/// Create an API key
#[utoipa::path(
    post, path = "/v1/owners/{id}/keys", tag = "owners", request_body = CreateKey, params(("id" = String, Path)),
    responses((status = 201, description = "The new key", body = IssuedKeyView))
)]
pub async fn create_key(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
    Body(body): Body<CreateKey>,
) -> Result<(StatusCode, Json<IssuedKeyView>)> {
    let role = body.role.unwrap_or(Role::Owner).into();
    let new = NewKey {
        name: body.name,
        role,
        scopes: body.scopes,
        expires_at: body.expires_at.map(|time| time.0),
    };
    Ok((StatusCode::CREATED, Json(service.create_key(&caller, &owner, new).await?.into())))
}

/// List an owner's keys
#[utoipa::path(
    get, path = "/v1/owners/{id}/keys", tag = "owners", params(("id" = String, Path), Paging),
    responses((status = 200, description = "A page", body = List<KeyView>))
)]
pub async fn list_keys(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(owner): Route<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<KeyView>>> {
    Ok(Json(List::of(service.keys(&caller, &owner, &paging.request()?).await?, KeyView::from)))
}

/// Revoke a key
#[utoipa::path(
    delete, path = "/v1/owners/{id}/keys/{key}", tag = "owners", params(("id" = String, Path), ("key" = String, Path, description = "The key's `id`")),
    responses((status = 204, description = "The key is refused from the next request on"))
)]
pub async fn revoke_key(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route((owner, key)): Route<(String, String)>,
) -> Result<StatusCode> {
    service.revoke_key(&caller, &owner, &key).await?;
    Ok(StatusCode::NO_CONTENT)
}
