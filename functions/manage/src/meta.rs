use axum::{Json, http::header, response::IntoResponse};
use serde_json::json;

/// No function may import another, so the document of all routes is generated ahead. A test holds
/// it to the code.
const OPENAPI: &str = include_str!("../openapi.json");

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "service", security(()), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub async fn openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], OPENAPI)
}

/// Whether the API answers
#[utoipa::path(get, path = "/healthz", tag = "service", security(()), responses((status = 200, description = "It does", body = Object)))]
pub async fn health() -> impl IntoResponse {
    Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))
}
