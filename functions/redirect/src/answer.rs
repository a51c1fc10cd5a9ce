//! Answers one visit: reads the link and the deny-set, decides, and checks just before answering
//! that both reads are still fresh. That last check is what bounds a takedown.

use std::sync::Arc;

use axum::response::Response;
use shortfuse_core::base62;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::links::status::{LinkState, Status};
use shortfuse_core::links::visit::{Outcome, decide};
use shortfuse_core::safety::budget::FRESH_FOR;
use shortfuse_core::safety::cache_tag;
use shortfuse_store::{Result, Spend, StoreError};

use crate::visit::{Purpose, Visit};
use crate::{Redirector, render};

/// A read can be stale on arrival if the process was frozen during it.
const READ_ATTEMPTS: usize = 3;

impl Redirector {
    /// The answer for this link, or `None` if there is no such link or the domains have changed.
    pub(crate) async fn visit(&self, key: &LinkKey, visit: Visit<'_>) -> Result<Option<Response>> {
        let mut spent = None;
        for _ in 0..READ_ATTEMPTS {
            let (cached, denied) = futures::join!(self.lookup(key), self.denied());
            let denied = denied?;
            if spent.is_none()
                && visit.domains.is_some_and(|domains| !Arc::ptr_eq(domains, &denied.domains))
            {
                return Ok(None);
            }
            let cached = cached?;
            let Some(stored) = &cached.state else { return Ok(None) };
            let visitor = visit.visitor(stored);
            // Boxed: this future is moved several times for each visit, and a link is large.
            let mut own: Option<Box<LinkState>> = None;
            let mut entries = denied.set.covering(&stored.link);
            let mut page_read_at = None;
            if !visit.rest.is_empty() {
                let forwarded = Box::pin(self.forwarded(stored, &visitor, visit.rest)).await?;
                let Some((forwarded, read_at)) = forwarded else { return Ok(None) };
                entries.extend(denied.set.covering(&forwarded.link));
                own = Some(Box::new(forwarded));
                page_read_at = Some(read_at);
            }
            let copy = || Box::new(stored.clone());
            if !entries.is_empty() {
                own.get_or_insert_with(copy).add_decisions(entries);
            }
            if denied.domains.is_retired(&key.domain) {
                own.get_or_insert_with(copy).link.deleted_at = Some(self.now());
            }
            let state = own.as_deref().unwrap_or(stored);
            let judge = |state| {
                decide(state, visit.intent(state, &visitor), &visitor, visit.budget, self.now())
            };
            // A visitor who took the last click must not be turned away by their own click.
            let unspent = (spent.is_some() || visit.ticket.is_some())
                .then(|| Box::new(LinkState { clicks_spent: 0, ..state.clone() }));
            let mut outcome = match unspent.as_deref().map(judge) {
                Some(redirect @ Outcome::Redirect { .. }) => redirect,
                _ => judge(state),
            };
            if let Outcome::Redirect { click_limit: Some(limit), .. } = outcome {
                if spent.is_none() {
                    spent = Some(Box::pin(self.spend(state, limit, visit.ticket)).await?);
                }
                if spent == Some(Spend::NoneLeft) {
                    self.forget(key);
                    outcome = Outcome::Gone(Status::Exhausted);
                }
            }
            let now = self.moment();
            let is_page_fresh = page_read_at.is_none_or(|at| at.is_within(FRESH_FOR, now));
            if cached.is_fresh(now) && denied.is_fresh(now) && is_page_fresh {
                let entropy = self.world.entropy.as_ref();
                let mut response = render::outcome(state, &outcome, &visit, entropy, now.wall);
                if self.is_behind_the_edge()
                    && let Some(tags) = cached.cache_tags()
                {
                    response.headers_mut().insert(cache_tag::HEADER, tags);
                }
                let is_click =
                    visit.purpose != Purpose::Rehearsal && spent != Some(Spend::Repeated);
                if let (Some(tag), Outcome::Redirect { to, .. }) = (&cached.tag, outcome)
                    && is_click
                    && response.status().is_redirection()
                {
                    let details = self.click_details(&cached, &stored.link, &visit, &visitor, to);
                    self.record_click(visit.request, &visitor, tag, &details, &mut response);
                }
                return Ok(Some(response));
            }
        }
        Err(StoreError::request("reading a link", "no read was fresh when it ended"))
    }

    async fn spend(&self, state: &LinkState, limit: u64, ticket: Option<&str>) -> Result<Spend> {
        let home = self.store.home(state.link.home).await?;
        let key = &state.link.key;
        if let Some(ticket) = ticket {
            return home.spend_click_once(key, limit, ticket, self.now()).await;
        }
        let name = base62::random(16, self.world.entropy.as_ref());
        Ok(if home.spend_click(key, limit, &name).await? { Spend::Taken } else { Spend::NoneLeft })
    }
}
