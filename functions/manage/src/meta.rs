use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;
use shortfuse_service::Service;
use shortfuse_web::api::OPENAPI;

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "service", security(()), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub async fn openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], OPENAPI)
}

/// Whether this region is in service and can read its tables
#[utoipa::path(get, path = "/healthz", tag = "service", security(()), responses((status = 200, description = "It is", body = Object)))]
pub async fn health(
    State(service): State<Arc<Service>>,
) -> shortfuse_web::Result<impl IntoResponse> {
    let region = service.health().await?;
    Ok(Json(json!({ "status": "ok", "region": region, "version": env!("CARGO_PKG_VERSION") })))
}
