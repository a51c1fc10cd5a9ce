//! Editing, deleting and restoring a link.

use shortfuse_core::{
    access::{Caller, Scope},
    edit::Edit,
    ids::LinkKey,
    link::{CAUTION_PERIOD, LinkState},
    network::Network,
    world::after,
};
use shortfuse_store::Change;

use crate::{Error, RACE_ATTEMPTS, Result, Service};

impl Service {
    /// With `revisions`, the link must be at one of them.
    pub async fn edit_link(
        &self,
        caller: &Caller,
        network: Network,
        key: &LinkKey,
        edit: &Edit,
        revisions: Option<&[u64]>,
    ) -> Result<LinkState> {
        caller.require(Scope::LinksWrite)?;
        for attempt in 0..RACE_ATTEMPTS {
            // The chain comes first: a block that lands after this line refuses the commit.
            let mut chain = self.store.chain(&key.to_string()).await?;
            let state = self.own_link(caller, key).await?;
            let (before, now) = (&state.link, self.now());
            if revisions.is_some_and(|revisions| !revisions.contains(&before.revision)) {
                return Err(Error::StaleRevision(before.revision));
            }
            let Some(mut link) = edit.apply(&state, now)? else { return Ok(state) };

            let mut change = Change::default();
            let moved_to =
                link.destination.clone().filter(|_| link.destination != before.destination);
            // Taking a link down is never rate limited.
            let takes_down = moved_to.is_none()
                && (link.deleted_at.is_some() || link.disabled && !before.disabled);
            if attempt == 0 && !takes_down {
                self.limit_write(&caller.owner, network, moved_to.as_ref()).await?;
            }
            if let Some(destination) = &moved_to {
                self.note_site(&mut change, destination);
                if !caller.owner.trusts(destination) {
                    link.caution_until = Some(after(now, CAUTION_PERIOD));
                }
            }
            let action = match edit {
                Edit::Patch(_) => "link.updated",
                Edit::Delete => "link.deleted",
                Edit::Restore => "link.restored",
            };
            change.replace(before, &link).insert(&self.link_record(
                &mut chain,
                action,
                &caller.actor,
                Some(before),
                &link,
            ));
            if self.store.commit(&change).await?.is_done() {
                let gained_a_limit =
                    before.options.click_limit.is_none() && link.options.click_limit.is_some();
                let clicks_spent = if gained_a_limit {
                    self.store.clicks_spent(key).await?
                } else {
                    state.clicks_spent
                };
                return Ok(LinkState { link, clicks_spent, ..state });
            }
        }
        Err(Error::Contended)
    }
}
