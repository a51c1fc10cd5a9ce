//! One visit to one link.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::response::Response;
use shortfuse_core::agent::is_unfurler;
use shortfuse_core::base62;
use shortfuse_core::budget::Budget;
use shortfuse_core::domain::Domains;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::{LinkState, Status};
use shortfuse_core::routing::Visitor;
use shortfuse_core::visit::{Intent, Outcome, decide};
use shortfuse_store::{Result, StoreError};
use shortfuse_web::edge::AtTheEdge;
use shortfuse_web::extract::Client;

use crate::{Redirector, render};

/// A read can be stale on arrival if the process was frozen during it.
const READ_ATTEMPTS: usize = 3;

#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub request: &'a Parts,
    pub purpose: Purpose<'a>,
    /// The query on the short URL, which a form carries on.
    pub query: &'a str,
    /// A password that was right, with the hash that it was right for.
    pub password: Option<(&'a str, &'a shortfuse_core::password::HashedPassword)>,
    pub budget: Budget,
    pub operator: &'a shortfuse_service::Operator,
    /// The domains that the link's key was made from, if it was.
    pub domains: Option<&'a Arc<Domains>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Open,
    Preview,
    /// A form was sent from the page that this identifies.
    GoOn(&'a str),
    /// `shortfuse import verify` is looking, and counts as no click.
    Rehearsal,
}

impl<'a> Visit<'a> {
    pub fn header(&self, name: header::HeaderName) -> &'a str {
        self.request.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    fn visitor(&self, state: &LinkState) -> Visitor<'a> {
        Visitor {
            // Only CloudFront knows it. A header of the visitor's own is not believed.
            country: self
                .request
                .extensions
                .get::<AtTheEdge>()
                .map_or("", |visitor| &visitor.country),
            user_agent: self.header(header::USER_AGENT),
            accept_language: self.header(header::ACCEPT_LANGUAGE),
            network: Client::of(&self.request.extensions).0,
            knows_password: self
                .password
                .is_some_and(|(_, hash)| Some(hash) == state.link.options.password.as_ref()),
        }
    }

    fn intent(&self, state: &LinkState, visitor: &Visitor) -> Intent {
        let is_glance = || self.request.method == Method::HEAD || is_unfurler(visitor.user_agent);
        match self.purpose {
            Purpose::GoOn(shown) if render::shown(state) == shown => Intent::Continue,
            Purpose::GoOn(_) | Purpose::Preview => Intent::Preview,
            Purpose::Open | Purpose::Rehearsal
                if state.link.options.click_limit.is_some() && is_glance() =>
            {
                Intent::Glance
            }
            Purpose::Open | Purpose::Rehearsal => Intent::Open,
        }
    }
}

impl Redirector {
    /// The answer for this link, or `None` if there is no such link or the domains have changed.
    pub(crate) async fn visit(&self, key: &LinkKey, visit: Visit<'_>) -> Result<Option<Response>> {
        let mut holds_a_click = false;
        for _ in 0..READ_ATTEMPTS {
            let (cached, denied) = futures::join!(self.lookup(key), self.denied());
            let denied = denied?;
            if !holds_a_click
                && visit.domains.is_some_and(|domains| !Arc::ptr_eq(domains, &denied.domains))
            {
                return Ok(None);
            }
            let cached = cached?;
            let Some(mut state) = cached.state.as_ref().map(Cow::Borrowed) else { return Ok(None) };
            let entries = denied.set.covering(&state.link);
            if !entries.is_empty() {
                state.to_mut().add_decisions(entries.into_iter().cloned());
            }
            // A visitor who took the last click must not be turned away by their own click.
            if holds_a_click {
                state.to_mut().clicks_spent = 0;
            }
            let (state, visitor) = (state.as_ref(), visit.visitor(&state));
            let mut outcome =
                decide(state, visit.intent(state, &visitor), &visitor, visit.budget, self.now());
            if let Outcome::Redirect { click_limit: Some(limit), .. } = outcome
                && !holds_a_click
            {
                let name = base62::random(16, self.world.entropy.as_ref());
                let spend = async {
                    self.store.home(state.link.home).await?.spend_click(key, limit, &name).await
                };
                holds_a_click = Box::pin(spend).await?;
                if !holds_a_click {
                    self.forget(key);
                    outcome = Outcome::Gone(Status::Exhausted);
                }
            }
            let now = self.moment();
            if cached.is_fresh(now) && denied.is_fresh(now) {
                let mut response = render::outcome(state, &outcome, &visit);
                let is_click =
                    response.status().is_redirection() && visit.purpose != Purpose::Rehearsal;
                if let Some(tag) = cached.tag.as_ref().filter(|_| is_click) {
                    self.record_click(visit.request, &visitor, tag, &mut response);
                }
                return Ok(Some(response));
            }
        }
        Err(StoreError::request("reading a link", "no read was fresh when it ended"))
    }
}
