use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use shortfuse_core::audit::Record;
use shortfuse_service::Service;
use shortfuse_store::Objects;
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, Query, Route};
use shortfuse_web::wire::{List, Time};
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, ToSchema)]
pub struct AuditRecord {
    region: String,
    sequence: u64,
    /// This and the next two are read from `body`, and are `null` if that is damaged.
    action: Option<String>,
    actor: Option<String>,
    at: Option<Time>,
    /// The exact JSON text that was hashed. Its `previous` is the hash of the record before.
    body: String,
    /// SHA-256 of `body`.
    hash: String,
    /// The owner's content, whose SHA-256 is the body's `content_hash`. A purge erases it.
    content: Option<String>,
}

impl From<Record> for AuditRecord {
    fn from(record: Record) -> Self {
        let event = record.parsed_body().map(|body| body.event);
        let Record { region, sequence, body, hash, content, .. } = record;
        let (actor, at) =
            event.as_ref().map(|event| (event.actor.to_string(), Time(event.at))).unzip();
        Self {
            region,
            sequence,
            action: event.map(|event| event.action),
            actor,
            at,
            body,
            hash,
            content,
        }
    }
}

/// Read a subject's audit trail
#[utoipa::path(
    get, path = "/v1/safety/audit/{subject}", tag = "safety",
    params(("subject" = String, Path, description = "A link's or owner's ID, or a receipt's `audit_subject`")),
    responses((status = 200, description = "Each region's chain, in order", body = List<AuditRecord>))
)]
pub async fn audit_trail(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(subject): Route<String>,
) -> Result<Json<List<AuditRecord>>> {
    Ok(Json(List::whole(service.audit_trail(&caller, &subject).await?)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CheckRange {
    /// Check one subject instead of all.
    subject: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct AuditCheck {
    /// How many records this page checked against their hashes, predecessors and locked copies.
    records: usize,
    /// How many locked copies it looked for in the table.
    copies: usize,
    /// How many records are too new to have a copy.
    awaiting_copy: usize,
    faults: Vec<AuditFault>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct AuditFault {
    /// `subject/region/sequence`
    record: String,
    fault: String,
}

/// Verify a page of the audit trail
#[utoipa::path(get, path = "/v1/safety/audit-check", tag = "safety", params(CheckRange), responses((status = 200, description = "What was found", body = AuditCheck)))]
pub async fn check_audit(
    State(service): State<Arc<Service>>,
    Extension(archive): Extension<Arc<dyn Objects>>,
    Auth(caller): Auth,
    Query(range): Query<CheckRange>,
) -> Result<Json<AuditCheck>> {
    let check = service
        .check_audit(&caller, archive.as_ref(), range.subject.as_deref(), range.cursor.as_deref())
        .await?;
    let faults = check
        .faults
        .into_iter()
        .map(|(place, fault)| AuditFault { record: place.to_string(), fault })
        .collect();
    Ok(Json(AuditCheck {
        records: check.records,
        copies: check.copies,
        awaiting_copy: check.awaiting_copy,
        faults,
        next_cursor: check.next,
    }))
}
