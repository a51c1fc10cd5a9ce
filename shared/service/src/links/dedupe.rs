//! Finds the link that a create with `dedupe` may return instead of making another.

use futures::try_join;
use shortfuse_core::link::{Link, LinkState, Status};
use shortfuse_store::{Change, DedupeClaim};

use super::create::Draft;
use crate::{Result, Service};

pub(super) enum Twin {
    Found(Box<LinkState>),
    /// None was found, so the new link must take the claim, which a racing request may take first.
    ToClaim {
        dedupe_key: String,
        current: Option<DedupeClaim>,
    },
    None,
}

impl Twin {
    pub fn claim_for(&self, change: &mut Change, link: &Link) {
        if let Self::ToClaim { dedupe_key, current } = self {
            let version = current.as_ref().map_or(1, |claim| claim.version + 1);
            let claim = DedupeClaim {
                dedupe_key: dedupe_key.clone(),
                link: link.key.clone(),
                at: link.created_at,
                version,
            };
            change.save(current.as_ref(), &claim);
        }
    }
}

impl Service {
    pub(super) async fn find_twin(&self, draft: &Draft<'_>) -> Result<Twin> {
        let dedupe_key = draft
            .dedupe
            .then(|| draft.options.dedupe_key(&draft.caller.owner.id, &draft.destination));
        let Some(dedupe_key) = dedupe_key.flatten() else { return Ok(Twin::None) };

        let (candidates, otherwise) = if let Some(alias) = &draft.alias {
            (vec![draft.domain.key(alias.clone())], Twin::None)
        } else {
            let (current, mut indexed) = try_join!(
                self.store.dedupe_claim(&dedupe_key),
                self.store.dedupe_candidates(&draft.destination, &dedupe_key)
            )?;
            indexed.extend(current.as_ref().map(|claim| claim.link.clone()));
            (indexed, Twin::ToClaim { dedupe_key: dedupe_key.clone(), current })
        };
        let now = self.now();
        let twin = (self.current_links(&candidates).await?.into_iter())
            .filter(|state| {
                state.link.key.domain == draft.domain.id && state.status(now) == Status::Active
            })
            .filter(|state| state.link.dedupe_key().as_ref() == Some(&dedupe_key))
            .min_by_key(|state| state.link.created_at);
        Ok(twin.map_or(otherwise, |state| Twin::Found(Box::new(state))))
    }
}
