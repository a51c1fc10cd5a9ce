use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use shortfuse_core::reputation::Verdict;
use shortfuse_core::review::Queue;
use shortfuse_service::Service;
use shortfuse_service::safety::OwnerRecord;
use shortfuse_service::stats::Live;
use shortfuse_web::Result;
use shortfuse_web::extract::{Auth, NamedLink};
use shortfuse_web::link_view::{LinkView, Ruling};
use shortfuse_web::wire::{OnDomain, Time};
use utoipa::ToSchema;

use crate::audit::AuditRecord;
use crate::decisions::{EvidenceView, Receipt};
use crate::reviews::ReviewView;

#[derive(Serialize, ToSchema)]
pub struct Case {
    link: LinkView,
    owner: OwnerStanding,
    /// `null` while statistics are out of reach.
    clicks: Option<LiveClicks>,
    /// The last 20 checks, newest first.
    scans: Vec<Scan>,
    /// Every decision that touches the link, newest first.
    receipts: Vec<Receipt>,
    reports: Option<Thread>,
    appeal: Option<Thread>,
    /// Up to 20 other links to this host or its subdomains.
    same_host: Vec<LinkView>,
    same_host_has_more: bool,
    /// The link's audit trail, oldest first.
    history: Vec<AuditRecord>,
}

/// Every redirect, a bot's too, and with no small number hidden.
#[derive(Serialize, ToSchema)]
pub struct LiveClicks {
    /// Redirects in the last 60 seconds.
    per_minute: u64,
    last_redirect_at: Option<Time>,
    /// People's clicks in the last 24 hours.
    reach: u64,
    /// The last 60, oldest first.
    minutes: Vec<Minute>,
}

#[derive(Serialize, ToSchema)]
pub struct Minute {
    start: Time,
    redirects: u64,
}

impl From<Live> for LiveClicks {
    fn from(live: Live) -> Self {
        let minute = |(start, redirects)| {
            Some(Minute { start: Time(jiff::Timestamp::from_second(start).ok()?), redirects })
        };
        let minutes = live.minutes.into_iter().filter_map(minute).collect();
        Self {
            per_minute: live.last_60_seconds,
            last_redirect_at: live.last_redirect_at.map(Time),
            reach: live.reach,
            minutes,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct OwnerStanding {
    id: String,
    name: String,
    verified: bool,
    created_at: Time,
    suspension: Option<Ruling>,
    /// The latest incidents that blocked this owner's links.
    strikes: Vec<Strike>,
}

#[derive(Serialize, ToSchema)]
pub struct Strike {
    link: String,
    decision: String,
    at: Time,
    in_force: bool,
}

impl From<OwnerRecord> for OwnerStanding {
    fn from(OwnerRecord { owner, suspension, strikes }: OwnerRecord) -> Self {
        let strikes = strikes.into_iter().map(|(strike, in_force)| Strike {
            link: strike.link.to_string(),
            decision: strike.decision.to_string(),
            at: Time(strike.at),
            in_force,
        });
        Self {
            id: owner.id.to_string(),
            name: owner.name,
            verified: owner.verified,
            created_at: Time(owner.created_at),
            suspension: suspension.as_ref().map(Ruling::from),
            strikes: strikes.collect(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Scan {
    at: Time,
    /// The highest of the findings, or 0.
    score: u8,
    findings: Vec<EvidenceView>,
    clean: Vec<String>,
    unanswered: Vec<String>,
    skipped: Vec<String>,
}

impl From<Verdict> for Scan {
    fn from(Verdict { at, findings, clean, unanswered, skipped }: Verdict) -> Self {
        let score = findings.iter().map(|finding| finding.score).max().unwrap_or(0);
        Self {
            at: Time(at),
            score,
            findings: findings.into_iter().map(Into::into).collect(),
            clean,
            unanswered,
            skipped,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Thread {
    #[serde(flatten)]
    review: ReviewView,
    /// The last 20, newest first.
    messages: Vec<Message>,
}

#[derive(Serialize, ToSchema)]
pub struct Message {
    at: Time,
    text: String,
}

/// Read a link's case
#[utoipa::path(
    get, path = "/v1/safety/links/{code}", tag = "safety", params(("code" = String, Path, description = "The code, or the link's `id`"), OnDomain),
    responses((status = 200, description = "All that is known about the link", body = Case))
)]
pub async fn get_case(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
) -> Result<Json<Case>> {
    let case = service.case(&caller, &link).await?;
    let view = |state| LinkView::new(state, &service);
    let thread = |queue| {
        let (review, submissions) =
            case.reviews.iter().find(|(review, _)| review.queue == queue)?.clone();
        let messages = submissions
            .into_iter()
            .map(|submission| Message { at: Time(submission.at), text: submission.message });
        Some(Thread { review: review.into(), messages: messages.collect() })
    };
    Ok(Json(Case {
        link: view(&case.state),
        reports: thread(Queue::Reports),
        appeal: thread(Queue::Appeals),
        same_host: case.same_host.0.iter().map(view).collect(),
        same_host_has_more: case.same_host.1,
        owner: case.owner.into(),
        clicks: case.live.map(Into::into),
        scans: case.scans.into_iter().map(Into::into).collect(),
        receipts: case.decisions.into_iter().map(Into::into).collect(),
        history: case.audit.into_iter().map(Into::into).collect(),
    }))
}
