use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use shortfuse_core::decision::{Action, Evidence, Target};
use shortfuse_core::pattern::{Pattern, Reach};
use shortfuse_service::safety::{self, NewDecision};
use shortfuse_service::{Service, stats};
use shortfuse_store::DecisionFile;
use shortfuse_web::extract::{Auth, Body, Query, Route};
use shortfuse_web::wire::{List, Paging, Time};
use shortfuse_web::{Result, wire_enum};
use utoipa::ToSchema;

wire_enum!(TargetScope = safety::TargetScope { Link, Url, Prefix, Host, Owner });

#[derive(Serialize, ToSchema)]
pub struct Aim {
    scope: TargetScope,
    /// A link's or owner's ID, or the canonical form of a URL, prefix or host.
    target: String,
}

impl From<&Pattern> for Aim {
    fn from(pattern: &Pattern) -> Self {
        let scope = match pattern.reach {
            Reach::Url => TargetScope::Url,
            Reach::Prefix => TargetScope::Prefix,
            Reach::Host => TargetScope::Host,
        };
        Self { scope, target: pattern.to_string() }
    }
}

impl From<&Target> for Aim {
    fn from(target: &Target) -> Self {
        match target {
            Target::Link(link) => Self { scope: TargetScope::Link, target: link.to_string() },
            Target::Owner(owner) => Self { scope: TargetScope::Owner, target: owner.to_string() },
            Target::Destinations(pattern) => pattern.into(),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Evidence)]
pub struct EvidenceView {
    source: String,
    entry: String,
    threat: String,
    /// 80 and above blocks, and anything less warns.
    score: u8,
}

impl From<Evidence> for EvidenceView {
    fn from(Evidence { source, entry, threat, score }: Evidence) -> Self {
        Self { source, entry, threat, score }
    }
}

/// A decision, and the time by which it holds for every visitor.
#[derive(Serialize, ToSchema)]
pub struct Receipt {
    id: String,
    /// `block`, `warn` or `lift`.
    action: &'static str,
    #[serde(flatten)]
    aim: Aim,
    reason: String,
    note: Option<String>,
    legal: bool,
    evidence: Vec<EvidenceView>,
    actor: String,
    at: Time,
    /// The decision that this lift ends.
    lifts: Option<String>,
    /// The lift that ended this decision everywhere or, in a case, for that link.
    lifted_by: Option<String>,
    /// The latest of the regions' deadlines, or `null` while one is unconfirmed.
    stops_by: Option<Time>,
    regions: Vec<RegionReceipt>,
    /// Whose audit chain records the decision.
    audit_subject: String,
    /// For a block that is read by itself or in a case.
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Observed>,
}

/// What the click stream shows, from a day before the block until its lift or a day after. Logs are
/// best effort, so these are observations and not guarantees.
#[derive(Serialize, ToSchema)]
pub struct Observed {
    last_redirect_at: Option<Time>,
    redirects_after_block: u64,
    /// Whether only some of the decision's links were looked at.
    partial: bool,
}

impl From<(DecisionFile, Option<stats::Observed>)> for Receipt {
    fn from((file, observed): (DecisionFile, Option<stats::Observed>)) -> Self {
        let observed = observed.map(|seen| Observed {
            last_redirect_at: seen.last_redirect_at.map(Time),
            redirects_after_block: seen.redirects_after,
            partial: seen.is_partial,
        });
        Self { observed, ..file.into() }
    }
}

#[derive(Serialize, ToSchema)]
pub struct RegionReceipt {
    region: String,
    /// `confirmed`, or `unconfirmed` while the region is out of reach and being tried again.
    status: &'static str,
    confirmed_at: Option<Time>,
    stops_by: Option<Time>,
}

impl From<DecisionFile> for Receipt {
    fn from(file: DecisionFile) -> Self {
        let (stops_by, DecisionFile { decision, lift, confirmations, unconfirmed }) =
            (file.stops_by(), file);
        let confirmed = confirmations.into_iter().map(|one| RegionReceipt {
            region: one.region,
            status: "confirmed",
            confirmed_at: Some(Time(one.confirmed_at)),
            stops_by: Some(Time(one.stops_by)),
        });
        let unconfirmed = unconfirmed.into_iter().map(|region| RegionReceipt {
            region,
            status: "unconfirmed",
            confirmed_at: None,
            stops_by: None,
        });
        Self {
            id: decision.id.to_string(),
            action: match decision.action {
                Action::Block => "block",
                Action::Warn => "warn",
                Action::Lift(_) => "lift",
            },
            aim: (&decision.target).into(),
            lifts: decision.lifts().map(ToString::to_string),
            lifted_by: lift.map(|lift| lift.id.to_string()),
            audit_subject: decision.subject(),
            observed: None,
            reason: decision.reason,
            note: decision.note,
            legal: decision.legal,
            evidence: decision.evidence.into_iter().map(Into::into).collect(),
            actor: decision.actor.to_string(),
            at: Time(decision.at),
            stops_by: stops_by.map(Time),
            regions: confirmed.chain(unconfirmed).collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Measure {
    Block,
    Warn,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    action: Measure,
    scope: TargetScope,
    /// A link's short URL or ID, a URL, a prefix, a host, or an owner's ID.
    target: String,
    /// The owner sees this.
    #[schema(min_length = 1, max_length = 500)]
    reason: String,
    /// Only analysts see this.
    #[schema(max_length = 2000)]
    note: Option<String>,
    /// Visitors get 451 instead of 410.
    legal: Option<bool>,
    /// Decide nothing, and count the links that would be hit.
    dry_run: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct DryRun {
    #[serde(flatten)]
    aim: Aim,
    links: usize,
    /// Counting stops at about 20,000.
    there_are_more: bool,
}

/// Block or warn a link, URL, prefix, host or owner
#[utoipa::path(
    post, path = "/v1/safety/decisions", tag = "safety", request_body = Decide,
    responses((status = 201, description = "In force", body = Receipt), (status = 200, description = "The dry run's count", body = DryRun))
)]
pub async fn decide(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Body(body): Body<Decide>,
) -> Result<Response> {
    let Decide { action, scope, target, reason, note, legal, dry_run } = body;
    let new = NewDecision {
        blocks: action == Measure::Block,
        scope: scope.into(),
        target,
        reason,
        note,
        legal: legal.unwrap_or(false),
    };
    Ok(if dry_run == Some(true) {
        let impact = service.dry_run(&caller, new).await?;
        Json(DryRun {
            aim: (&impact.target).into(),
            links: impact.links,
            there_are_more: impact.there_are_more,
        })
        .into_response()
    } else {
        (StatusCode::CREATED, Json(Receipt::from(service.decide(&caller, new).await?)))
            .into_response()
    })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Lift {
    #[schema(min_length = 1, max_length = 500)]
    reason: String,
    note: Option<String>,
    /// Reinstate only this link (its short URL or ID), and leave a wide decision standing for the rest.
    link: Option<String>,
}

/// Reinstate what a decision took away
#[utoipa::path(
    post, path = "/v1/safety/decisions/{id}/lift", tag = "safety", request_body = Lift, params(("id" = String, Path)),
    responses((status = 201, description = "The lift's own receipt", body = Receipt), (status = 409, description = "`conflict`: not in force"))
)]
pub async fn lift(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
    Body(body): Body<Lift>,
) -> Result<(StatusCode, Json<Receipt>)> {
    let file = service
        .lift(&caller, &id, &body.reason, body.note.as_deref(), body.link.as_deref())
        .await?;
    Ok((StatusCode::CREATED, Json(file.into())))
}

/// Read a decision's receipt
#[utoipa::path(
    get, path = "/v1/safety/decisions/{id}", tag = "safety", params(("id" = String, Path)),
    responses((status = 200, description = "The receipt", body = Receipt))
)]
pub async fn get_decision(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Route(id): Route<String>,
) -> Result<Json<Receipt>> {
    Ok(Json(service.decision(&caller, &id).await?.into()))
}

/// List decisions, newest first
#[utoipa::path(get, path = "/v1/safety/decisions", tag = "safety", params(Paging), responses((status = 200, description = "A page", body = List<Receipt>)))]
pub async fn list_decisions(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Receipt>>> {
    Ok(Json(List::of(service.decisions(&caller, false, &paging.request()?).await?, Receipt::from)))
}

/// List the wide decisions in force
#[utoipa::path(get, path = "/v1/safety/block-list", tag = "safety", params(Paging), responses((status = 200, description = "A page", body = List<Receipt>)))]
pub async fn block_list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Receipt>>> {
    Ok(Json(List::of(service.decisions(&caller, true, &paging.request()?).await?, Receipt::from)))
}
