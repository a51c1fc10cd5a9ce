//! Many creates in one request, each with its own result, and what an import adds to a create.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use shortfuse_core::access::{Caller, Forbidden, Scope};
use shortfuse_core::account::Plan;
use shortfuse_core::domain::Domain;
use shortfuse_core::ids::Code;
use shortfuse_core::link::LinkState;
use shortfuse_core::network::Network;
use shortfuse_core::{Invalid, alias};

use super::create::Draft;
use super::{Created, Idempotency, NewLink};
use crate::screen::Urgency;
use crate::{Codes, Error, Result, Service};

pub const MOST_ROWS: usize = 100;
const AT_ONCE: usize = 16;

/// What a link brings along from another shortener.
#[derive(Debug, Clone, Default)]
pub struct Imported {
    pub code: Option<String>,
    pub created_at: Option<Timestamp>,
    pub clicks: Option<u64>,
    pub clicks_left: Option<u64>,
    pub disabled: bool,
}

impl Imported {
    /// Its code escapes the alias rules, so not everybody may put one on the domain that all share.
    pub(super) fn checked_code(
        &self,
        caller: &Caller,
        domain: &Domain,
        now: Timestamp,
    ) -> Result<Option<Code>> {
        if self.created_at.is_some_and(|at| at > now) {
            return Err(Invalid::new("import/created_at", "must not be in the future").into());
        }
        let may = !domain.is_default() || caller.owner.plan == Plan::Paid && caller.owner.verified;
        if self.code.is_some() && !may {
            return Err(Forbidden(
                "importing codes to the default domain takes a verified owner on the paid plan"
                    .to_owned(),
            )
            .into());
        }
        Ok(self.code.as_deref().map(alias::parse_imported).transpose()?)
    }
}

impl Service {
    /// Results come in the order of the rows. Of rows that want one code, the first gets it.
    pub async fn create_links(
        &self,
        codes: &Codes,
        caller: &Caller,
        network: Network,
        rows: Vec<(NewLink, Option<Idempotency>)>,
    ) -> Vec<Result<Created>> {
        let (mut waves, mut seen) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (at, (new, idempotency)) in rows.into_iter().enumerate() {
            let name = new.chosen_code().map_or_else(|| new.url.clone(), str::to_lowercase);
            let repeats = *seen.entry(name).and_modify(|count| *count += 1).or_insert(0);
            // The first row goes alone, since it may write a site's item that the rest would contend for.
            let wave = if at == 0 { 0 } else { repeats + 1 };
            waves.resize_with(waves.len().max(wave + 1), Vec::new);
            waves[wave].push(Box::pin(async move {
                (at, self.create_link(codes, caller, network, new, idempotency.as_ref()).await)
            }));
        }
        let mut results = Vec::new();
        for wave in waves {
            results.extend(stream::iter(wave).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await);
        }
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Makes a create's checks, without its rate limits and paid look-ups, and writes nothing.
    /// Returns the link if it has been imported already.
    pub async fn rehearse_link(&self, caller: &Caller, new: NewLink) -> Result<Option<LinkState>> {
        caller.require(Scope::LinksWrite)?;
        let draft = self.draft(caller, new).await?;
        let earlier = self.earlier_import(&draft).await?;
        if earlier.is_none() {
            self.screen(&caller.owner, &draft.destinations(), Urgency::FeedsOnly)
                .await?
                .refusal(&[])
                .map_or(Ok(()), Err)?;
        }
        Ok(earlier)
    }

    /// The link under the draft's code, if an import made it from the same row. Any other is in the way.
    pub(super) async fn earlier_import(&self, draft: &Draft<'_>) -> Result<Option<LinkState>> {
        let Some(code) = &draft.alias else { return Ok(None) };
        // Only this region is asked: the conditional put at the link's home settles the rest.
        let key = draft.domain.key(code.clone());
        let Some(found) = self.store.link(&key).await? else { return Ok(None) };
        let is_same = found.link.owner == draft.caller.owner.id
            && found.link.destination.as_ref() == Some(&draft.destination);
        if is_same && draft.imported.is_some() {
            self.current_link(&key).await
        } else {
            Err(Error::AliasTaken)
        }
    }
}
