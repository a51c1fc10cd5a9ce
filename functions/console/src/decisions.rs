//! Making a decision, its receipt, and the block and allow lists.

use askama::Template;
use axum::extract::Path;
use shortfuse_core::Invalid;
use shortfuse_core::budget::TAKEDOWN_SECONDS;
use shortfuse_core::decision::{Action, Decision, Target};
use shortfuse_core::review::{Finding, Queue};
use shortfuse_service::safety::{Answer as Verdict, Impact, NewDecision, TargetScope};
use shortfuse_service::stats::Observed;
use shortfuse_service::{Error, Result};
use shortfuse_store::{Allowance, DecisionFile, Page, PageRequest};

use crate::chart::{Bar, Chart};
use crate::form::Form;
use crate::page::{Answer, Badge, exact_time, go_to};
use crate::session::{Posted, Session};

pub const REASONS: [&str; 5] = ["Phishing", "Malware", "Scam", "Spam", "Court order"];
const SCOPES: [(&str, &str); 5] = [
    ("host", "A host"),
    ("prefix", "A prefix"),
    ("url", "One URL"),
    ("owner", "An owner"),
    ("link", "One link"),
];
/// The seconds around a block that its receipt charts.
const CHARTED: std::ops::Range<i64> = -30..90;

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm<'a> {
    s: &'a Session,
    form: &'a Form,
    impact: Impact,
}

#[derive(Template)]
#[template(path = "receipt.html")]
struct Receipt<'a> {
    s: &'a Session,
    form: &'a Form,
    file: &'a DecisionFile,
    observed: Option<(Observed, Chart)>,
    seconds: i64,
}

#[derive(Template)]
#[template(path = "decisions.html")]
struct Lists<'a> {
    s: &'a Session,
    form: &'a Form,
    decisions: Page<DecisionFile>,
    allowed: Vec<Allowance>,
}

impl Session {
    pub fn aim(&self, target: &Target) -> String {
        match target {
            Target::Link(key) => self.service.short_url(&key.domain, &key.code),
            Target::Destinations(pattern) => pattern.to_string(),
            Target::Owner(owner) => format!("the owner {owner}"),
        }
    }

    pub fn measure(&self, decision: &Decision) -> Badge {
        let (label, tone) = match decision.action {
            Action::Block => ("Block", "danger"),
            Action::Warn => ("Warning", "caution"),
            Action::Lift(_) => ("Lift", "good"),
        };
        Badge { label, tone }
    }
}

fn scope(form: &Form) -> Result<TargetScope, Invalid> {
    let scopes = [
        TargetScope::Host,
        TargetScope::Prefix,
        TargetScope::Url,
        TargetScope::Owner,
        TargetScope::Link,
    ];
    SCOPES
        .iter()
        .zip(scopes)
        .find(|((name, _), _)| *name == form.get("scope"))
        .map(|(_, scope)| scope)
        .ok_or_else(|| Invalid::new("scope", "must be chosen"))
}

/// A decision about more than one link first shows how many it will hit.
pub async fn decide(s: &Session, form: &Form) -> Result<Answer> {
    let (reason, note) = (form.get("reason").to_owned(), form.optional("note"));
    let new = NewDecision {
        blocks: form.get("action") == "decide block",
        scope: scope(form)?,
        target: form.get("target").to_owned(),
        reason,
        note,
        legal: form.has("legal"),
    };
    if new.scope != TargetScope::Link && !form.has("confirmed") {
        let impact = s.service.dry_run(&s.caller, new).await?;
        return Ok(s.page("queue", "Confirm", &Confirm { s, form, impact }));
    }
    let file = Box::pin(s.service.decide(&s.caller, new)).await?;
    // The decision answers the case's reports, if it has any. It stands whether or not they can be closed.
    let verdict = Verdict {
        outcome: Finding::Uphold,
        reason: Some(file.decision.reason.clone()),
        note: Some(format!("answered by {}", file.decision.id)),
    };
    drop(Box::pin(s.service.resolve(&s.caller, Queue::Reports, form.get("case"), verdict)).await);
    Ok(go_to(format_args!("decisions/{}", file.decision.id)))
}

pub async fn list(s: Session) -> Answer {
    lists(&s, &Form::default()).await
}

async fn lists(s: &Session, form: &Form) -> Answer {
    let decisions = s.service.decisions(&s.caller, !s.query.has("all"), &s.paging()?).await?;
    let allowed = s.service.allow_list(&s.caller, &PageRequest::first(1000)).await?.items;
    s.form_page("decisions", "Block list", form, &Lists { s, form, decisions, allowed })
}

pub async fn act(Posted(s, form): Posted) -> Answer {
    let saved = |()| go_to("decisions?done=saved");
    let done = match form.get("action") {
        "decide block" | "decide warn" => decide(&s, &form).await,
        "allow" => async {
            s.service.allow(&s.caller, scope(&form)?, form.get("target"), form.get("reason")).await
        }
        .await
        .map(drop)
        .map(saved),
        "disallow" => s.service.disallow(&s.caller, form.get("id")).await.map(saved),
        _ => Err(Error::NotFound("action")),
    };
    match done {
        Ok(answer) => answer,
        Err(error) => lists(&s, &form.failed(error)).await,
    }
}

pub async fn receipt(s: Session, Path(id): Path<String>) -> Answer {
    receipt_page(&s, &Form::default(), &id).await
}

async fn receipt_page(s: &Session, form: &Form, id: &str) -> Answer {
    let (file, observed) = s.service.decision(&s.caller, id).await?;
    let observed = observed.map(|observed| {
        let bars = CHARTED.map(|second| Bar {
            label: format!("{second:+} s"),
            value: Some(observed.timeline.get(&second).copied().unwrap_or(0)),
        });
        let at = |second: i64| (second - CHARTED.start) as usize;
        let chart = Chart::new("Redirects each second", bars.collect())
            .marked(vec![(at(0), "Blocked"), (at(TAKEDOWN_SECONDS.into()), "60 s")]);
        (observed, chart)
    });
    let seconds = s.now.duration_since(file.decision.at).as_secs();
    s.form_page("decisions", "Receipt", form, &Receipt { s, form, file: &file, observed, seconds })
}

pub async fn lift(Path(id): Path<String>, Posted(s, form): Posted) -> Answer {
    match Box::pin(s.service.lift(&s.caller, &id, form.get("reason"), None, None)).await {
        Ok(file) => go_to(format_args!("decisions/{}", file.decision.id)),
        Err(error) => receipt_page(&s, &form.failed(error), &id).await,
    }
}
