//! One visit to one link.

use std::borrow::Cow;

use axum::{http::request::Parts, response::Response};
use shortfuse_core::{
    base62,
    ids::LinkKey,
    link::{LinkState, Status},
    visit::{Intent, Outcome, decide},
};
use shortfuse_store::{Result, StoreError};

use crate::{Redirector, render};

/// A read can be stale on arrival if the process was frozen during it.
const READ_ATTEMPTS: usize = 3;

impl Redirector {
    /// The answer for this link, or `None` if there is no such link. `intent` sees the link as it
    /// is now.
    pub(crate) async fn visit(
        &self,
        request: &Parts,
        key: &LinkKey,
        intent: impl Fn(&LinkState) -> Intent,
    ) -> Result<Option<Response>> {
        let mut holds_a_click = false;
        for _ in 0..READ_ATTEMPTS {
            let (cached, denied) = futures::join!(self.lookup(key), self.denied());
            let cached = cached?;
            let Some(state) = &cached.state else { return Ok(None) };
            let (denied, mut state) = (denied?, Cow::Borrowed(state));
            let entries = denied.set.covering(&state.link);
            if !entries.is_empty() {
                state.to_mut().add_decisions(entries.into_iter().cloned());
            }
            // A visitor who took the last click must not be turned away by their own click.
            if holds_a_click {
                state.to_mut().clicks_spent = 0;
            }
            let state = state.as_ref();

            let intent = intent(state);
            let mut outcome = decide(state, intent, self.settings.budget, self.now());
            if let Outcome::Redirect { click_limit: Some(limit), .. } = outcome
                && !holds_a_click
            {
                let visit = base62::random(16, self.world.entropy.as_ref());
                let spend = async {
                    self.store.home(state.link.home).await?.spend_click(key, limit, &visit).await
                };
                holds_a_click = Box::pin(spend).await?;
                if !holds_a_click {
                    self.forget(key);
                    outcome = Outcome::Gone(Status::Exhausted);
                }
            }
            let now = self.moment();
            if cached.is_fresh(now) && denied.is_fresh(now) {
                let mut response = render::outcome(state, &outcome, intent, self.settings.budget);
                if let Some(tag) =
                    cached.tag.as_ref().filter(|_| response.status().is_redirection())
                {
                    self.record_click(request, tag, &mut response);
                }
                return Ok(Some(response));
            }
        }
        Err(StoreError::request("reading a link", "no read was fresh when it ended"))
    }
}
