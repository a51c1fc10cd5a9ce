//! Reports and appeals, and an analyst's answer to them.

use futures::future::try_join_all;
use serde_json::json;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::Event;
use shortfuse_core::decision::{self, Action, Decision, Target};
use shortfuse_core::digest::fingerprint;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::limits::Quota;
use shortfuse_core::link::LinkState;
use shortfuse_core::network::Network;
use shortfuse_core::review::{Finding, Queue, Resolution, Review, Submission};
use shortfuse_core::{Invalid, base62, text};
use shortfuse_store::{Change, DecisionFile, Page, PageRequest};

use super::decide::{checked_note, checked_reason};
use crate::{Error, RACE_ATTEMPTS, Result, Service};

const LONGEST_MESSAGE: usize = 2000;

#[derive(Debug, Clone)]
pub struct Answer {
    pub outcome: Finding,
    /// For the owner.
    pub reason: Option<String>,
    pub note: Option<String>,
}

impl Service {
    /// However many reports come, they only ever queue a review.
    pub async fn report(&self, network: Network, short_url: &str, reason: &str) -> Result<()> {
        let message = text::paragraph("reason", reason, LONGEST_MESSAGE)?;
        self.refresh_domains().await?;
        let readings = self.link_readings("short_url", short_url)?;
        if let Some(limits) = self.settings.rate_limits {
            self.charge(&[Quota::per_minute(
                format!("reports from network {network}"),
                limits.reports,
            )])
            .await?;
        }
        let link = self.first_link(readings).await?.link;
        let (home, link) = (self.store.home(link.home).await?, link.key);
        let submission = self.submission(Queue::Reports, &link, message);
        let reporter = fingerprint(format!("{link} {network}"))[..8].to_owned();
        let reach = self.reach(&link).await;
        home.put(&submission).await?;
        metrics::counter!("Reports").increment(1);
        for _ in 0..RACE_ATTEMPTS {
            let current = home.review(Queue::Reports, &link).await?;
            let review =
                Review::after(current.as_ref(), &submission, Some(reporter.clone()), reach);
            if home.commit(Change::default().save(current.as_ref(), &review)).await?.is_done() {
                break;
            }
        }
        // Losing every race means that others are reporting it too, so the review is open.
        Ok(())
    }

    /// A suspended owner can still do this.
    pub async fn appeal(
        &self,
        caller: &Caller,
        network: Network,
        link: &LinkKey,
        message: &str,
    ) -> Result<Review> {
        caller.require(Scope::LinksWrite)?;
        let submission = self.submission(
            Queue::Appeals,
            link,
            text::paragraph("message", message, LONGEST_MESSAGE)?,
        );
        let state = self.own_link(caller, link).await?;
        if state.ruling().is_none() {
            return Err(Error::Conflict(
                "the link is neither blocked nor warned, so there is nothing to appeal".to_owned(),
            ));
        }
        self.limit_write(&caller.owner, network, &[]).await?;
        let reach = self.reach(link).await;
        let home = self.at_home(&state.link).await?;
        home.audited(&link.to_string(), || async {
            let current = home.store.review(Queue::Appeals, link).await?;
            let review = Review::after(current.as_ref(), &submission, None, reach);
            let mut change = Change::default();
            change.put(&submission).save(current.as_ref(), &review);
            let event = Event::new(
                "appeal.filed",
                &caller.actor,
                submission.at,
                json!({ "owner": state.link.owner, "message": submission.message }),
            );
            Ok((review, Some((change, event))))
        })
        .await
    }

    pub async fn own_appeal(&self, caller: &Caller, link: &LinkKey) -> Result<Option<Review>> {
        self.link(caller, link).await?;
        Ok(self.store.review(Queue::Appeals, link).await?)
    }

    /// The open reviews of a queue, widest reach first.
    pub async fn reviews(
        &self,
        caller: &Caller,
        queue: Queue,
        page: &PageRequest,
    ) -> Result<Page<(Review, LinkState)>> {
        caller.require(Scope::SafetyRead)?;
        self.with_links(self.store.open_reviews(queue, page).await?).await
    }

    pub async fn reviews_by_age(
        &self,
        caller: &Caller,
        queue: Queue,
        page: &PageRequest,
    ) -> Result<Page<(Review, LinkState)>> {
        caller.require(Scope::SafetyRead)?;
        self.with_links(self.store.reviews_by_age(queue, self.now(), page).await?).await
    }

    async fn with_links(
        &self,
        Page { items, next }: Page<Review>,
    ) -> Result<Page<(Review, LinkState)>> {
        let links: Vec<_> = items.iter().map(|review| review.link.clone()).collect();
        let states = self.current_links(&links).await?;
        let with_link = |review: Review| {
            states
                .iter()
                .find(|state| state.link.key == review.link)
                .map(|state| (review, state.clone()))
        };
        Ok(Page { items: items.into_iter().filter_map(with_link).collect(), next })
    }

    /// The decisions come first and the review closes last, so a failure leaves it open to try again.
    pub async fn resolve(
        &self,
        caller: &Caller,
        queue: Queue,
        id: &str,
        answer: Answer,
    ) -> Result<(Review, LinkState, Vec<DecisionFile>)> {
        caller.require(Scope::SafetyWrite)?;
        let link = LinkKey::from_id(id).ok_or(Error::NotFound("review"))?;
        let reason = match answer.reason {
            Some(reason) => checked_reason(&reason)?,
            None => default_reason(answer.outcome).to_owned(),
        };
        let note = checked_note(answer.note.as_deref())?;
        let resolution = Resolution {
            outcome: answer.outcome,
            reason,
            note,
            actor: caller.actor.clone(),
            at: self.now(),
        };
        let home = self.at_home_of(&link).await?;
        home.open_review(queue, &link).await?;
        let state = self.current_link(&link).await?.ok_or(Error::NotFound("link"))?;
        if queue == Queue::Appeals && answer.outcome == Finding::Warn && state.block().is_some() {
            return Err(Invalid::new(
                "outcome",
                "cannot soften a block: warn the link, then lift the block",
            )
            .into());
        }
        let receipts = self.carry_out(&resolution, &state).await?;

        let review = home
            .audited(id, || async {
                let open = home.open_review(queue, &link).await?;
                let review = Review {
                    resolution: Some(resolution.clone()),
                    version: open.version + 1,
                    ..open.clone()
                };
                let mut change = Change::default();
                change.replace(&open, &review);
                let action =
                    if queue == Queue::Appeals { "appeal.resolved" } else { "reports.resolved" };
                let details = json!({ "owner": state.link.owner, "resolution": resolution });
                Ok((
                    review,
                    Some((change, Event::new(action, &caller.actor, resolution.at, details))),
                ))
            })
            .await?;
        Ok((review, self.current_link(&link).await?.unwrap_or(state), receipts))
    }

    /// Frees one link of all that is in force on it. Wide decisions stand for the rest.
    pub async fn reinstate(
        &self,
        caller: &Caller,
        link: &LinkKey,
        reason: &str,
        note: Option<&str>,
    ) -> Result<Vec<DecisionFile>> {
        caller.require(Scope::SafetyWrite)?;
        let (reason, note) = (checked_reason(reason)?, checked_note(note)?);
        let resolution = Resolution {
            outcome: Finding::Reinstate,
            reason,
            note,
            actor: caller.actor.clone(),
            at: self.now(),
        };
        self.carry_out(&resolution, &self.current_link(link).await?.ok_or(Error::NotFound("link"))?)
            .await
    }

    async fn carry_out(
        &self,
        resolution: &Resolution,
        state: &LinkState,
    ) -> Result<Vec<DecisionFile>> {
        let decide = |action| {
            let decision = self.new_decision(
                action,
                Target::Link(state.link.key.clone()),
                resolution.reason.clone(),
                &resolution.actor,
            );
            Decision { note: resolution.note.clone(), ..decision }
        };
        let mut receipts = Vec::new();
        match resolution.outcome {
            Finding::Block => receipts.push(self.enact(decide(Action::Block)).await?),
            Finding::Warn => receipts.push(self.enact(decide(Action::Warn)).await?),
            Finding::Reinstate => {
                for standing in decision::in_force(&state.decisions).collect::<Vec<_>>() {
                    receipts.push(
                        self.enact_lift(standing, decide(Action::Lift(standing.id.clone())))
                            .await?,
                    );
                }
            }
            Finding::Dismiss | Finding::Uphold => {}
        }
        Ok(receipts)
    }

    async fn open_review(&self, queue: Queue, link: &LinkKey) -> Result<Review> {
        let review = self.store.review(queue, link).await?.ok_or(Error::NotFound("review"))?;
        if review.resolution.is_some() {
            Err(Error::Conflict("this has been resolved already".to_owned()))
        } else {
            Ok(review)
        }
    }

    pub(super) async fn reviews_of(
        &self,
        link: &LinkKey,
    ) -> Result<Vec<(Review, Vec<Submission>)>> {
        let load = |queue| async move {
            let (review, submissions) = futures::try_join!(
                self.store.review(queue, link),
                self.store.submissions(queue, link, 20)
            )?;
            Ok::<_, Error>(review.map(|review| (review, submissions)))
        };
        Ok(try_join_all([load(Queue::Reports), load(Queue::Appeals)])
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    fn submission(&self, queue: Queue, link: &LinkKey, message: String) -> Submission {
        Submission {
            queue,
            link: link.clone(),
            id: base62::random(8, self.entropy()),
            message,
            at: self.now(),
        }
    }
}

fn default_reason(outcome: Finding) -> &'static str {
    match outcome {
        Finding::Block => "an analyst found the destination harmful",
        Finding::Warn => "an analyst found the destination doubtful",
        Finding::Reinstate => "an analyst reviewed the link and found no harm",
        Finding::Dismiss | Finding::Uphold => "an analyst reviewed the link and changed nothing",
    }
}
