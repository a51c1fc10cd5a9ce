//! The frame round every page, its headers, and the page for a failure.

use std::sync::LazyLock;

use askama::Template;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use jiff::Timestamp;
use shortfuse_core::Invalid;
use shortfuse_core::access::Scope;
use shortfuse_core::digest::fingerprint;
use shortfuse_core::link::Status;
use shortfuse_service::Error;
use shortfuse_web::Problem;

use crate::session::Session;

pub const STYLE: &str = include_str!("../assets/console.css");
pub const SCRIPT: &str = include_str!("../assets/console.js");
static ASSETS: LazyLock<String> = LazyLock::new(|| fingerprint([STYLE, SCRIPT].concat()));

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub const SECTIONS: [(&str, &str, Scope); 8] = [
    ("links", "Links", Scope::LinksRead),
    ("stats", "Statistics", Scope::StatsRead),
    ("account", "Keys and webhooks", Scope::AccountRead),
    ("queue", "Queue", Scope::SafetyRead),
    ("decisions", "Block list", Scope::SafetyRead),
    ("feeds", "Feeds", Scope::SafetyRead),
    ("owners", "Owners", Scope::Admin),
    ("domains", "Domains", Scope::Admin),
];

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    section: &'a str,
    session: Option<&'a Session>,
    body: String,
}

pub type Answer = Result<Response, Failure>;

pub fn render(
    session: Option<&Session>,
    section: &str,
    title: &str,
    status: StatusCode,
    body: &impl Template,
) -> Answer {
    let html = body.render().and_then(|body| Frame { title, section, session, body }.render());
    Ok((status, Html(html.map_err(|error| Error::Unavailable(error.to_string()))?)).into_response())
}

/// `path` follows `/console/`.
pub fn go_to(path: impl std::fmt::Display) -> Answer {
    Ok(Redirect::to(&format!("/console/{path}")).into_response())
}

pub async fn harden(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub async fn not_found() -> Failure {
    Error::NotFound("page").into()
}

#[derive(Template)]
#[template(path = "failure.html")]
pub struct Failure {
    problem: Box<Problem>,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self { problem: Box::new(problem) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Problem::from(error).into()
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Problem::from(invalid).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = self.problem.status();
        render(None, "", self.problem.title(), status, &self)
            .unwrap_or_else(|_| status.into_response())
    }
}

/// A problem's detail as a sentence.
pub fn sentence(text: &str) -> String {
    let mut letters = text.chars().filter(|c| *c != '`');
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

pub fn time(at: &Timestamp) -> String {
    at.strftime("%-d %b %Y, %H:%M UTC").to_string()
}

pub fn exact_time(at: &Timestamp) -> String {
    at.strftime("%-d %b %Y, %H:%M:%S UTC").to_string()
}

pub fn age(at: &Timestamp, now: &Timestamp) -> String {
    match now.duration_since(*at).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// Its name in a filter, its label, and its colour.
pub const STATUSES: [(Status, &str, &str, &str); 9] = [
    (Status::Active, "active", "Active", "good"),
    (Status::Scheduled, "scheduled", "Scheduled", ""),
    (Status::PendingReview, "pending_review", "Being checked", "caution"),
    (Status::Warned, "warned", "Warned", "caution"),
    (Status::Blocked, "blocked", "Blocked", "danger"),
    (Status::Expired, "expired", "Expired", ""),
    (Status::Exhausted, "exhausted", "Used up", ""),
    (Status::Disabled, "disabled", "Disabled", ""),
    (Status::Deleted, "deleted", "Deleted", ""),
];

#[derive(Template)]
#[template(ext = "html", source = r#"<span class="badge {{ tone }}">{{ label }}</span>"#)]
pub struct Badge {
    pub label: &'static str,
    pub tone: &'static str,
}

impl askama::filters::HtmlSafe for Badge {}

impl From<Status> for Badge {
    fn from(status: Status) -> Self {
        let (.., label, tone) =
            STATUSES.into_iter().find(|(one, ..)| *one == status).unwrap_or(STATUSES[0]);
        Self { label, tone }
    }
}
