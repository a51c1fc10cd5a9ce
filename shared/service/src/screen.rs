//! Checks a destination against the block list and the reputation sources.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use futures::join;
use shortfuse_core::account::Owner;
use shortfuse_core::audit::{Actor, Chain};
use shortfuse_core::decision::{self, Action, Decision, Target};
use shortfuse_core::destination::Destination;
use shortfuse_core::link::LinkState;
use shortfuse_core::pattern::Pattern;
use shortfuse_core::reputation::Verdict;
use shortfuse_core::review::{Queue, Review, Submission};
use shortfuse_reputation::SourceError;
use shortfuse_store::{Change, Scan};

use crate::{Error, Result, Service};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Urgency {
    /// A create must end within 300 ms, and has two more round trips to make.
    Interactive,
    Background,
    /// A feed has just listed something, so only the feeds are asked.
    FeedsOnly,
}

pub(crate) struct Screening {
    /// Wide decisions that stand against the destination or its owner.
    pub standing: Vec<Decision>,
    pub verdict: Verdict,
}

impl Service {
    /// All that stands against any of a link's destinations.
    pub(crate) async fn screen(
        &self,
        owner: &Owner,
        destinations: &[&Destination],
        urgency: Urgency,
    ) -> Result<Screening> {
        let mut all = Screening {
            standing: Vec::new(),
            verdict: Verdict { at: self.now(), ..Verdict::default() },
        };
        for Screening { standing, verdict } in
            try_join_all(destinations.iter().map(|url| self.screen_one(owner, url, urgency)))
                .await?
        {
            all.standing.extend(standing);
            all.verdict.add(verdict);
        }
        Ok(all)
    }

    async fn screen_one(
        &self,
        owner: &Owner,
        destination: &Destination,
        urgency: Urgency,
    ) -> Result<Screening> {
        let patterns = Pattern::covering(destination).into_iter().map(Target::Destinations);
        let targets: Vec<_> = patterns.chain([Target::Owner(owner.id.clone())]).collect();
        let (listed, mut verdict) =
            join!(self.store.listed(&targets), self.ask_sources(owner, destination, urgency));
        let listed = listed?;
        if listed.is_allowed {
            verdict = Verdict {
                at: verdict.at,
                skipped: self.sources.iter().map(|source| source.name().to_owned()).collect(),
                ..Verdict::default()
            };
        }
        Ok(Screening { standing: listed.decisions, verdict })
    }

    async fn ask_sources(
        &self,
        owner: &Owner,
        destination: &Destination,
        urgency: Urgency,
    ) -> Verdict {
        let mut verdict = Verdict { at: self.now(), ..Verdict::default() };
        let patience = match urgency {
            Urgency::Interactive => self.settings.reputation_timeout,
            Urgency::Background | Urgency::FeedsOnly => Duration::from_secs(5),
        };
        let spares_metered = owner.trusts(destination) || matches!(urgency, Urgency::FeedsOnly);
        let (skipped, asked): (Vec<_>, Vec<_>) =
            self.sources.iter().partition(|source| spares_metered && source.is_metered());
        verdict.skipped.extend(skipped.iter().map(|source| source.name().to_owned()));

        let answers =
            join_all(asked.iter().map(|source| {
                tokio::time::timeout(patience, source.check(destination, verdict.at))
            }))
            .await;
        for (source, answer) in asked.iter().zip(answers) {
            let name = source.name().to_owned();
            match answer.unwrap_or_else(|_| Err(SourceError::Down("it was too slow".to_owned()))) {
                Ok(findings) if findings.is_empty() => verdict.clean.push(name),
                Ok(findings) => verdict.findings.extend(findings),
                Err(SourceError::OverBudget) => {
                    metrics::counter!("ReputationOverBudget").increment(1);
                    verdict.skipped.push(name);
                }
                Err(SourceError::Down(cause)) => {
                    tracing::warn!(source = name, cause, "a reputation source gave no answer");
                    metrics::counter!("ReputationFailures").increment(1);
                    verdict.unanswered.push(name);
                }
            }
        }
        verdict
    }

    /// Adds to `change` what a screening means for a link, and returns the decision that it made.
    pub(crate) async fn act_on(
        &self,
        screening: &Screening,
        state: &mut LinkState,
        change: &mut Change,
        chain: &mut Chain,
    ) -> Result<Option<Decision>> {
        let Screening { standing, verdict } = screening;
        let (key, now) = (state.link.key.clone(), self.now());
        if !verdict.has_no_sources() {
            change.put(&Scan { link: key.clone(), verdict: verdict.clone() });
        }
        for decision in state.add_decisions(standing.iter().cloned()).to_vec() {
            change.mark(&key, &decision, now);
        }
        let Some((action, finding)) = verdict.calls_for(&state.decisions) else { return Ok(None) };

        // The finding that tipped it comes first.
        let mut evidence = verdict.findings.clone();
        evidence.sort_by_key(|other| other != finding);
        let decision = Decision {
            evidence,
            ..self.new_decision(
                action,
                Target::Link(key.clone()),
                finding.reason(),
                &Actor::system("reputation"),
            )
        };
        change.decide(self.store.region(), &decision).insert(&chain.append(decision.event(), None));
        if decision.action == Action::Warn {
            let submission = Submission {
                queue: Queue::Reports,
                link: key,
                id: decision.id.to_string(),
                message: finding.reason(),
                at: now,
            };
            let current = self.store.review(Queue::Reports, &submission.link).await?;
            let review = Review::after(
                current.as_ref(),
                &submission,
                None,
                current.as_ref().map_or(0, |review| review.reach),
            );
            change.put(&submission).save(current.as_ref(), &review);
        }
        state.decisions.push(decision.clone());
        Ok(Some(decision))
    }
}

impl Screening {
    /// Refuses a destination that would be blocked at once. `earlier` holds what was already decided
    /// about this link and this destination.
    pub fn admit(&self, earlier: &[Decision]) -> Result<()> {
        let Some(refusal) = self.refusal(earlier) else { return Ok(()) };
        metrics::counter!("CreatesBlocked")
            .increment(matches!(refusal, Error::DestinationBlocked(_)).into());
        Err(refusal)
    }

    pub fn refusal(&self, earlier: &[Decision]) -> Option<Error> {
        let all = [&self.standing, earlier].concat();
        let mut blocks = decision::in_force(&all).filter(|decision| decision.is_block());
        let refusal = match (blocks.next(), self.verdict.calls_for(earlier)) {
            (Some(Decision { target: Target::Owner(_), reason, .. }), _) => {
                return Some(Error::Suspended(reason.clone()));
            }
            (Some(block), _) => format!("the destination is on the block list: {}", block.reason),
            (None, Some((Action::Block, finding))) => finding.reason(),
            _ => return None,
        };
        Some(Error::DestinationBlocked(refusal))
    }
}
