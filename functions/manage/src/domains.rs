use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use shortfuse_core::domain::Domain;
use shortfuse_service::{DomainPatch, Service};
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Body, Route};
use shortfuse_web::wire::{List, present};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = Domain)]
pub struct DomainView {
    id: String,
    host: String,
    url: String,
    ignore_case: bool,
    /// Who may create links on it. Everybody may use `default`.
    owners: Vec<String>,
    root_url: Option<String>,
    not_found_url: Option<String>,
    /// The paths that have a file.
    files: Vec<String>,
}

impl DomainView {
    fn new(domain: Domain, service: &Service) -> Self {
        let own = &service.settings().short_url;
        Self {
            url: own.of(Some(&domain)),
            id: domain.id.to_string(),
            host: domain.host.unwrap_or_else(|| own.base().host().to_owned()),
            ignore_case: domain.ignores_case,
            owners: domain.owners.iter().map(ToString::to_string).collect(),
            root_url: domain.root_url.map(|url| url.to_string()),
            not_found_url: domain.not_found_url.map(|url| url.to_string()),
            files: domain.files,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateDomain {
    #[schema(example = "go.example.com")]
    host: String,
    /// Never changes. By default the host, with hyphens for its dots.
    id: Option<String>,
    /// Never changes.
    ignore_case: Option<bool>,
    owners: Option<Vec<String>>,
    root_url: Option<String>,
    not_found_url: Option<String>,
}

/// Add a short domain
#[utoipa::path(post, path = "/v1/domains", tag = "domains", request_body = CreateDomain,
    responses((status = 201, description = "The new domain", body = DomainView), (status = 409, description = "`conflict`")))]
pub async fn create_domain(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Body(body): Body<CreateDomain>,
) -> Result<(StatusCode, Json<DomainView>)> {
    let CreateDomain { host, id, ignore_case, owners, root_url, not_found_url } = body;
    let patch = DomainPatch {
        host: Some(host),
        owners,
        root_url: Some(root_url),
        not_found_url: Some(not_found_url),
        files: BTreeMap::new(),
    };
    let domain =
        service.create_domain(&caller, id.as_deref(), ignore_case.unwrap_or(false), patch).await?;
    Ok((StatusCode::CREATED, Json(DomainView::new(domain, &service))))
}

/// List the short domains that you may use
#[utoipa::path(get, path = "/v1/domains", tag = "domains", responses((status = 200, description = "All of them", body = List<DomainView>)))]
pub async fn list_domains(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
) -> Result<Json<List<DomainView>>> {
    Ok(Json(List::whole(
        service
            .list_domains(&caller)
            .await?
            .into_iter()
            .map(|domain| DomainView::new(domain, &service)),
    )))
}

/// A merge patch.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditDomain {
    /// Its links move with it.
    host: Option<String>,
    owners: Option<Vec<String>>,
    /// Where `/` leads.
    #[serde(default, deserialize_with = "present")]
    root_url: Option<Option<String>>,
    /// Where unknown codes lead.
    #[serde(default, deserialize_with = "present")]
    not_found_url: Option<Option<String>>,
    /// The text of `robots.txt` or `.well-known/NAME`, by that path. `null` removes one.
    files: Option<BTreeMap<String, Option<String>>>,
}

/// Edit a short domain
#[utoipa::path(patch, path = "/v1/domains/{id}", tag = "domains", request_body = EditDomain,
    params(("id" = String, Path, description = "Its ID or host")), responses((status = 200, description = "The domain as it now is", body = DomainView)))]
pub async fn edit_domain(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
    Body(body): Body<EditDomain>,
) -> Result<Json<DomainView>> {
    let EditDomain { host, owners, root_url, not_found_url, files } = body;
    let patch =
        DomainPatch { host, owners, root_url, not_found_url, files: files.unwrap_or_default() };
    Ok(Json(DomainView::new(service.update_domain(&caller, &id, patch).await?, &service)))
}
