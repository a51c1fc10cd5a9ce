//! Everything that an analyst needs to judge a link.

use futures::future::join_all;
use futures::{TryFutureExt, try_join};
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::account::Owner;
use shortfuse_core::audit::Record;
use shortfuse_core::decision::{self, Decision, Target};
use shortfuse_core::ids::{LinkKey, OwnerId};
use shortfuse_core::link::LinkState;
use shortfuse_core::pattern::{Pattern, Reach};
use shortfuse_core::reputation::Verdict;
use shortfuse_core::review::{Review, Submission};
use shortfuse_store::{DecisionFile, Page, PageRequest, Strike};

use super::verify::checked_subject;
use crate::stats::{Live, Observed};
use crate::{Error, Result, Service};

const MOST_SHOWN: usize = 20;

#[derive(Debug)]
pub struct Case {
    pub state: LinkState,
    pub owner: OwnerRecord,
    /// Newest first, as are the decisions.
    pub scans: Vec<Verdict>,
    pub decisions: Vec<(DecisionFile, Option<Observed>)>,
    /// `None` while statistics are out of reach, which must not keep an analyst from judging.
    pub live: Option<Live>,
    pub reviews: Vec<(Review, Vec<Submission>)>,
    /// Other links to the same host, and whether there are more.
    pub same_host: (Vec<LinkState>, bool),
    pub audit: Vec<Record>,
}

#[derive(Debug)]
pub struct OwnerRecord {
    pub owner: Owner,
    pub suspension: Option<Decision>,
    /// The newest incidents, each with whether its block is still in force.
    pub strikes: Vec<(Strike, bool)>,
}

impl Service {
    pub async fn case(&self, caller: &Caller, key: &LinkKey) -> Result<Case> {
        caller.require(Scope::SafetyRead)?;
        let state = self.current_link(key).await?.ok_or(Error::NotFound("link"))?;
        let subject = key.to_string();
        let (owner, scans, mut decisions, reviews, same_host, audit) = try_join!(
            self.owner_record(&state.link.owner),
            self.store.scans(key, MOST_SHOWN).err_into(),
            self.store.decision_files(&state.decisions).err_into(),
            self.reviews_of(key),
            self.same_host(&state),
            self.store.audit_trail(&subject).err_into(),
        )?;
        decisions.sort_by_key(|file| {
            std::cmp::Reverse((file.decision.at, file.decision.lifts().is_some()))
        });
        let scans = scans.into_iter().map(|scan| scan.verdict).collect();
        // A lift for this link alone also ends what is observed of a wide block.
        for file in &mut decisions {
            file.lift = state
                .decisions
                .iter()
                .find(|lift| lift.lifts() == Some(&file.decision.id))
                .cloned()
                .or(file.lift.take());
        }
        let (live, observed) = futures::join!(
            self.live(key),
            join_all(decisions.iter().map(|file| self.observe(file, Some(key))))
        );
        let live = live
            .inspect_err(|error| tracing::warn!(%error, "a case is shown without its clicks"))
            .ok();
        let decisions = decisions
            .into_iter()
            .zip(observed.into_iter().map(|observed| observed.ok().flatten()))
            .collect();
        Ok(Case { live, state, owner, scans, decisions, reviews, same_host, audit })
    }

    /// An owner's newest links.
    pub async fn links_of_owner(&self, caller: &Caller, owner: &OwnerId) -> Result<Vec<LinkState>> {
        caller.require(Scope::SafetyRead)?;
        self.current_links(
            &self.store.links_of(owner, false, &PageRequest::first(MOST_SHOWN)).await?.items,
        )
        .await
    }

    pub async fn audit_trail(&self, caller: &Caller, subject: &str) -> Result<Vec<Record>> {
        caller.require(Scope::SafetyRead)?;
        Ok(self.store.audit_trail(checked_subject(subject)?).await?)
    }

    /// The block that suspends an owner, if one does.
    pub async fn suspension(&self, owner: &OwnerId) -> Result<Option<Decision>> {
        Ok(self
            .store
            .listed(&[Target::Owner(owner.clone())])
            .await?
            .decisions
            .into_iter()
            .find(Decision::is_block))
    }

    pub(crate) async fn owner_record(&self, id: &OwnerId) -> Result<OwnerRecord> {
        let (owner, suspension, mut strikes) = try_join!(
            self.known_owner(id),
            self.suspension(id),
            self.store.strikes(id).err_into()
        )?;
        strikes.truncate(MOST_SHOWN.max(2 * self.settings.suspend_after));
        let links: Vec<_> = strikes.iter().map(|strike| strike.link.clone()).collect();
        let states = self.current_links(&links).await?;
        let stands = |strike: &Strike| {
            let state = states.iter().find(|state| state.link.key == strike.link);
            state.is_some_and(|state| {
                decision::in_force(&state.decisions).any(|decision| decision.id == strike.decision)
            })
        };
        let strikes = strikes.into_iter().map(|strike| (strike.clone(), stands(&strike))).collect();
        Ok(OwnerRecord { owner, suspension, strikes })
    }

    async fn same_host(&self, state: &LinkState) -> Result<(Vec<LinkState>, bool)> {
        let mut patterns = state.link.destination.iter().flat_map(Pattern::covering);
        let Some(host) = patterns.find(|pattern| pattern.reach == Reach::Host) else {
            return Ok((Vec::new(), false));
        };
        let Page { mut items, next } = self
            .store
            .links_under(&Target::Destinations(host), &PageRequest::first(MOST_SHOWN))
            .await?;
        items.retain(|key| *key != state.link.key);
        Ok((self.current_links(&items).await?, next.is_some()))
    }
}
