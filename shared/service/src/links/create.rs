//! Creating a link: one round trip for all checks together, and one transaction.

use futures::join;
use jiff::Timestamp;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::{Chain, Record};
use shortfuse_core::destination::Destination;
use shortfuse_core::domain::Domain;
use shortfuse_core::ids::Code;
use shortfuse_core::link::{CAUTION_PERIOD, Link, LinkState, Options};
use shortfuse_core::network::Network;
use shortfuse_core::world::after;
use shortfuse_core::{Invalid, alias};
use shortfuse_store::{Change, Mark, Replay};

use super::Imported;
use super::dedupe::Twin;
use crate::screen::{Screening, Urgency};
use crate::{Codes, Error, RACE_ATTEMPTS, Result, Service};

#[derive(Debug, Clone, Default)]
pub struct NewLink {
    pub url: String,
    pub alias: Option<String>,
    pub domain: Option<String>,
    pub options: Options,
    pub dedupe: bool,
    pub imported: Option<Imported>,
}

impl NewLink {
    pub(super) fn chosen_code(&self) -> Option<&str> {
        self.alias
            .as_deref()
            .or(self.imported.as_ref().and_then(|imported| imported.code.as_deref()))
    }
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
    /// False when dedupe or a repeated import returned a link that already existed.
    pub is_new: bool,
    /// Whether this repeats the answer to an earlier request.
    pub is_replay: bool,
    /// The time at which `state` is to be shown.
    pub at: Timestamp,
}

/// A request that has passed the checks of its own form.
pub(super) struct Draft<'a> {
    pub caller: &'a Caller,
    pub domain: Domain,
    pub alias: Option<Code>,
    pub destination: Destination,
    pub options: Options,
    pub dedupe: bool,
    pub imported: Option<Imported>,
}

impl Draft<'_> {
    pub fn destinations(&self) -> Vec<&Destination> {
        self.options.destinations(&self.destination)
    }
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
        let ignores_case = self.domain(new.domain.as_deref()).await?.ignores_case;
        let home = match new.chosen_code().and_then(Code::parse) {
            // Any region's codes could fold into one.
            _ if ignores_case => self.store.primary(),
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
        let draft = self.draft(caller, new).await;
        // Before the limits, so that running an import again costs nothing.
        if let Some(draft) = draft.as_ref().ok().filter(|draft| draft.imported.is_some())
            && let Some(state) = self.earlier_import(draft).await?
        {
            return Ok(Created { state, is_new: false, is_replay: false, at: self.now() });
        }
        let checks = async {
            let draft = draft?;
            let destinations = draft.destinations();
            self.refuse_if_known_limited(&caller.owner, network, &destinations)?;
            let top_up = async {
                if draft.alias.is_none() {
                    codes.top_up(&self.store).await;
                }
            };
            let (allowed, screening, twin, ()) = join!(
                self.limit_write(&caller.owner, network, &destinations),
                self.screen(&caller.owner, &destinations, Urgency::Interactive),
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
            let sites = if is_new {
                self.note_sites(&mut change, &draft.destinations())
            } else {
                Vec::new()
            };
            let created = Created { state, is_new, is_replay: false, at };
            if let Some(idempotency) = idempotency {
                change.insert_over_expired(&replay_of(&created, idempotency), at);
            }

            let commit = self.store.commit(&change).await?;
            if commit.is_done() {
                sites.into_iter().for_each(|site| self.known_sites.insert(site, ()));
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

    pub(super) async fn draft<'a>(&self, caller: &'a Caller, new: NewLink) -> Result<Draft<'a>> {
        let (destination, now) = (self.parse_destination(&new.url)?, self.now());
        let domain = self.own_domain(caller, new.domain.as_deref()).await?;
        let imported_code = new
            .imported
            .as_ref()
            .map(|imported| imported.checked_code(caller, &domain, now))
            .transpose()?
            .flatten();
        let alias = match (new.alias, imported_code) {
            (Some(_), Some(_)) => {
                return Err(Invalid::new("alias", "cannot be given beside an imported code").into());
            }
            (Some(alias), None) => Some(alias::parse(&alias, caller.owner.plan)?),
            (None, code) => code,
        };
        // An imported link may have expired already.
        let before = Options {
            expires_at: new.options.expires_at.filter(|_| new.imported.is_some()),
            ..Options::default()
        };
        Ok(Draft {
            caller,
            destination,
            alias,
            domain,
            options: new.options.checked(&before, now)?,
            dedupe: new.dedupe,
            imported: new.imported,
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
        let key = draft.domain.key(code);
        let mut link = Link::new(
            key,
            owner.id.clone(),
            codes.slot(&self.store).await?,
            draft.destination.clone(),
            draft.options.clone(),
            now,
        );
        link.spelling = draft.alias.clone().filter(|alias| *alias != link.key.code);
        let mut clicks_spent = 0;
        if let Some(imported) = &draft.imported {
            (link.created_at, link.imported_clicks, link.disabled) =
                (imported.created_at.unwrap_or(now), imported.clicks, imported.disabled);
            clicks_spent = link
                .options
                .click_limit
                .zip(imported.clicks_left)
                .map_or(0, |(limit, left)| limit.saturating_sub(left));
        }
        if clicks_spent > 0 {
            change.set_spent(&link.key, clicks_spent);
        }
        link.caution_until = (!owner.verified).then(|| after(now, CAUTION_PERIOD));

        link.scans.await_answer(&screening.verdict);

        let mut chain = Chain::empty(&link.key.to_string(), self.store.region());
        change.save_link(None, &link).insert(&self.link_record(
            &mut chain,
            "link.created",
            actor,
            None,
            &link,
        ));
        let mut state = LinkState { clicks_spent, ..LinkState::new(link) };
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
