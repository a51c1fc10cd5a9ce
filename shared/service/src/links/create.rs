//! Creating a link: one round trip for all checks together, and one transaction.

use futures::join;
use jiff::Timestamp;
use shortfuse_core::{
    access::{Caller, Scope},
    alias,
    audit::{Chain, Record},
    destination::Destination,
    ids::{Code, DomainId, LinkKey},
    link::{CAUTION_PERIOD, Link, LinkState, Options},
    network::Network,
    world::after,
};
use shortfuse_store::{Change, Mark, Replay};

use super::dedupe::Twin;
use crate::{
    Codes, Error, RACE_ATTEMPTS, Result, Service,
    screen::{Screening, Urgency},
};

#[derive(Debug, Clone, Default)]
pub struct NewLink {
    pub url: String,
    pub alias: Option<String>,
    pub domain: Option<String>,
    pub options: Options,
    pub dedupe: bool,
}

#[derive(Debug, Clone)]
pub struct Idempotency {
    pub key: String,
    /// Equal for requests that mean the same.
    pub request_hash: String,
}

#[derive(Debug, Clone)]
pub struct Created {
    pub state: LinkState,
    /// False when dedupe returned a link that already existed.
    pub is_new: bool,
    /// Whether this repeats the answer to an earlier request.
    pub is_replay: bool,
    /// The time at which `state` is to be shown.
    pub at: Timestamp,
}

/// A request that has passed every check that needs no store.
pub(super) struct Draft<'a> {
    pub caller: &'a Caller,
    pub domain: DomainId,
    pub alias: Option<Code>,
    pub destination: Destination,
    pub options: Options,
    pub dedupe: bool,
}

impl Service {
    pub async fn create_link(
        &self,
        codes: &Codes,
        caller: &Caller,
        network: Network,
        new: NewLink,
        idempotency: Option<&Idempotency>,
    ) -> Result<Created> {
        caller.require(Scope::LinksWrite)?;
        let home = match new.alias.as_deref().and_then(Code::parse) {
            Some(alias) => codes.home_of(&alias).await?,
            // A retry or a twin may come to any region, so all must be settled in one.
            None if new.dedupe || idempotency.is_some() => self.store.primary(),
            None => self.store.clone(),
        };
        self.at(home).create_at_home(codes, caller, network, new, idempotency).await
    }

    async fn create_at_home(
        &self,
        codes: &Codes,
        caller: &Caller,
        network: Network,
        new: NewLink,
        idempotency: Option<&Idempotency>,
    ) -> Result<Created> {
        let checks = async {
            let draft = self.draft(caller, new)?;
            self.refuse_if_known_limited(&caller.owner, network, &draft.destination)?;
            let top_up = async {
                if draft.alias.is_none() {
                    codes.top_up(&self.store).await;
                }
            };
            let (allowed, screening, twin, ()) = join!(
                self.limit_write(&caller.owner, network, Some(&draft.destination)),
                self.screen(&caller.owner, &draft.destination, Urgency::Interactive),
                self.find_twin(&draft),
                top_up,
            );
            let screening = allowed.and(screening)?;
            screening.admit(&[])?;
            Ok::<_, Error>((draft, screening, twin?))
        };
        // An earlier answer stands even if the request would no longer pass the checks.
        let (replayed, checked) = join!(self.replayed(caller, idempotency), checks);
        if let Some(created) = replayed? {
            return Ok(created);
        }
        let (draft, screening, mut twin) = checked?;

        for attempt in 0..RACE_ATTEMPTS {
            let mut change = Change::default();
            let at = self.now();
            let (state, is_new) = match &twin {
                Twin::Found(state) => (state.as_ref().clone(), false),
                _ => (self.plan_link(&mut change, codes, &draft, &screening, at).await?, true),
            };
            twin.claim_for(&mut change, &state.link);
            let site = is_new.then(|| self.note_site(&mut change, &draft.destination));
            let created = Created { state, is_new, is_replay: false, at };
            if let Some(idempotency) = idempotency {
                change.insert_over_expired(&replay_of(&created, idempotency), at);
            }

            let commit = self.store.commit(&change).await?;
            if commit.is_done() {
                site.into_iter().for_each(|site| self.known_sites.insert(site, ()));
                metrics::counter!("Creates").increment(is_new.into());
                return Ok(created);
            }
            if commit.was_refused_by::<Replay>() {
                return self.replayed(caller, idempotency).await?.ok_or(Error::Contended);
            }
            twin = self.find_twin(&draft).await?;
            let code_is_taken =
                commit.was_refused_by::<Link>() || commit.was_refused_by::<Record>();
            if code_is_taken && draft.alias.is_some() && !matches!(twin, Twin::Found(_)) {
                return Err(Error::AliasTaken);
            }
            if code_is_taken && draft.alias.is_none() {
                tracing::warn!(code = %created.state.link.key.code, "a generated code was taken");
                metrics::counter!("CodeConflicts").increment(1);
                // One conflict is an alias in the way. More mean that the counter was set back.
                if attempt > 0 {
                    codes.discard_stock(&self.store);
                }
            }
        }
        Err(Error::Contended)
    }

    fn draft<'a>(&self, caller: &'a Caller, new: NewLink) -> Result<Draft<'a>> {
        Ok(Draft {
            caller,
            destination: self.parse_destination(&new.url)?,
            alias: new.alias.map(|alias| alias::parse(&alias, caller.owner.plan)).transpose()?,
            domain: self.domain(new.domain.as_deref())?,
            options: new.options.checked(&Options::default(), self.now())?,
            dedupe: new.dedupe,
        })
    }

    async fn plan_link(
        &self,
        change: &mut Change,
        codes: &Codes,
        draft: &Draft<'_>,
        screening: &Screening,
        now: Timestamp,
    ) -> Result<LinkState> {
        let Caller { owner, actor, .. } = draft.caller;
        let code = match &draft.alias {
            Some(alias) => alias.clone(),
            None => codes.next(&self.store).await?,
        };
        let key = LinkKey { domain: draft.domain.clone(), code };
        let mut link = Link::new(
            key,
            owner.id.clone(),
            codes.slot(&self.store).await?,
            draft.destination.clone(),
            draft.options.clone(),
            now,
        );
        link.caution_until = (!owner.verified).then(|| after(now, CAUTION_PERIOD));

        link.scans.await_answer(&screening.verdict);

        let mut chain = Chain::empty(&link.key.to_string(), self.store.region());
        change.insert(&link).insert(&self.link_record(
            &mut chain,
            "link.created",
            actor,
            None,
            &link,
        ));
        let mut state = LinkState::new(link);
        self.act_on(screening, &mut state, change, &mut chain).await?;
        Ok(state)
    }

    async fn replayed(
        &self,
        caller: &Caller,
        idempotency: Option<&Idempotency>,
    ) -> Result<Option<Created>> {
        let Some(Idempotency { key, request_hash }) = idempotency else { return Ok(None) };
        match self.store.replay(&Replay::key_hash(&caller.owner.id, key), self.now()).await? {
            Some(replay) if replay.request_hash != *request_hash => {
                Err(Error::IdempotencyKeyReused)
            }
            found => Ok(found.map(|replay| Created {
                state: replay.state(),
                is_new: replay.is_new,
                is_replay: true,
                at: replay.at,
            })),
        }
    }
}

fn replay_of(created: &Created, idempotency: &Idempotency) -> Replay {
    let LinkState { link, decisions, .. } = &created.state;
    Replay {
        key_hash: Replay::key_hash(&link.owner, &idempotency.key),
        request_hash: idempotency.request_hash.clone(),
        is_new: created.is_new,
        link: link.clone(),
        marks: decisions
            .iter()
            .map(|decision| Mark { link: link.key.clone(), decision: decision.clone() })
            .collect(),
        at: created.at,
    }
}
