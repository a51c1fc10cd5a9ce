//! Who is asking, by the session's cookie, and the check that a form came from our own page.

use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::digest::fingerprint;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::LinkState;
use shortfuse_core::network::Network;
use shortfuse_service::{Error, Service};
use shortfuse_store::PageRequest;
use shortfuse_web::extract::Client;
use shortfuse_web::wire::Paging;
use shortfuse_web::{Kind, Problem};
use subtle::ConstantTimeEq;

use crate::Console;
use crate::form::Form;
use crate::page::{self, Answer, Badge, Failure};

pub const SESSION_COOKIE: &str = "shortfuse-session";

impl Console {
    pub(crate) fn cookie<'a>(&self, headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
        let cookies =
            headers.get_all(header::COOKIE).into_iter().filter_map(|value| value.to_str().ok());
        cookies.flat_map(|list| list.split(';')).find_map(|one| {
            one.trim().strip_prefix(self.cookie_prefix())?.strip_prefix(name)?.strip_prefix('=')
        })
    }

    pub(crate) fn set_cookie(
        &self,
        name: &str,
        value: &str,
        seconds: i64,
    ) -> (header::HeaderName, String) {
        let reach = if self.is_local { "Path=/console" } else { "Path=/; Secure" };
        (
            header::SET_COOKIE,
            format!(
                "{}{name}={value}; Max-Age={seconds}; {reach}; HttpOnly; SameSite=Lax",
                self.cookie_prefix()
            ),
        )
    }

    /// With it, no neighbouring host can set the cookie.
    fn cookie_prefix(&self) -> &'static str {
        if self.is_local { "" } else { "__Host-" }
    }
}

pub struct Session {
    pub service: Arc<Service>,
    pub caller: Caller,
    pub token: String,
    pub network: Network,
    pub now: Timestamp,
    pub query: Form,
}

impl FromRequestParts<Arc<Console>> for Session {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        console: &Arc<Console>,
    ) -> Result<Self, Response> {
        let (service, token) =
            (console.service.clone(), console.cookie(&parts.headers, SESSION_COOKIE));
        let signed_out = || page::go_to("sign-in").into_response();
        let token = token.ok_or_else(signed_out)?.to_owned();
        let caller = service
            .resume_session(&token)
            .await
            .map_err(|error| Failure::from(error).into_response())?
            .ok_or_else(signed_out)?;
        let query = Form::parse(parts.uri.query().unwrap_or_default().as_bytes());
        Ok(Self {
            now: service.now(),
            network: Client::of(&parts.extensions).0,
            service,
            caller,
            token,
            query,
        })
    }
}

impl Session {
    pub fn page(&self, section: &str, title: &str, body: &impl Template) -> Answer {
        self.form_page(section, title, &Form::default(), body)
    }

    /// With the status of the form's problem, if it has one.
    pub fn form_page(
        &self,
        section: &str,
        title: &str,
        form: &Form,
        body: &impl Template,
    ) -> Answer {
        page::render(Some(self), section, title, form.status().unwrap_or(StatusCode::OK), body)
    }

    pub fn require(&self, scope: Scope) -> Result<(), Failure> {
        Ok(self.caller.require(scope).map_err(Error::from)?)
    }

    /// Only a page of this session knows it, and it does not reveal the session's token.
    pub fn form_token(&self) -> String {
        fingerprint(format!("form {}", self.token))
    }

    /// The hidden field that every form needs.
    pub fn proof(&self) -> askama::filters::Safe<String> {
        askama::filters::Safe(format!(
            r#"<input type="hidden" name="proof" value="{}">"#,
            self.form_token()
        ))
    }

    pub fn paging(&self) -> Result<PageRequest, Failure> {
        Ok(Paging { cursor: self.query.optional("cursor"), limit: None }.request()?)
    }

    pub fn short_url(&self, state: &LinkState) -> String {
        self.service.short_url(&state.link.key.domain, state.link.code())
    }

    pub fn badge(&self, state: &LinkState) -> Badge {
        state.status(self.now).into()
    }

    pub fn age(&self, at: &Timestamp) -> String {
        page::age(at, &self.now)
    }
}

pub fn link_key(id: &str) -> Result<LinkKey, Failure> {
    Ok(LinkKey::from_id(id).ok_or(Error::NotFound("link"))?)
}

/// A form that this session's own page sent.
pub struct Posted(pub Session, pub Form);

impl FromRequest<Arc<Console>> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Arc<Console>) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let session = Session::from_request_parts(&mut parts, console).await?;
        let form = Form::from_request(Request::from_parts(parts, body), console)
            .await
            .map_err(IntoResponse::into_response)?;
        if bool::from(form.get("proof").as_bytes().ct_eq(session.form_token().as_bytes())) {
            Ok(Self(session, form))
        } else {
            Err(Failure::from(Problem::new(
                Kind::Forbidden,
                "this form is not from this session: go back, reload and send it again",
            ))
            .into_response())
        }
    }
}
