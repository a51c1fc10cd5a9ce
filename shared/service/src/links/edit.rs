//! Editing, deleting and restoring a link.

use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::Chain;
use shortfuse_core::decision::{self, Decision};
use shortfuse_core::edit::Edit;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::{CAUTION_PERIOD, Link, LinkState};
use shortfuse_core::network::Network;
use shortfuse_core::world::after;
use shortfuse_store::Change;

use crate::screen::Urgency;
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
        self.at_home_of(key).await?.edit_at_home(caller, network, key, edit, revisions).await
    }

    async fn edit_at_home(
        &self,
        caller: &Caller,
        network: Network,
        key: &LinkKey,
        edit: &Edit,
        revisions: Option<&[u64]>,
    ) -> Result<LinkState> {
        for attempt in 0..RACE_ATTEMPTS {
            // The chain comes first: a block on this link that lands after this line refuses the commit.
            let chain = self.store.chain(&key.to_string()).await?;
            let mut state = self.own_link(caller, key).await?;
            let before = state.link.clone();
            if revisions.is_some_and(|revisions| !revisions.contains(&before.revision)) {
                return Err(Error::StaleRevision(before.revision));
            }
            let Some(link) = edit.apply(&state, self.now())? else { return Ok(state) };
            state.link = link;

            let moved_to = state.link.destinations_since(&before);
            let has_moved = !moved_to.is_empty();
            // Taking a link down is never rate limited.
            let takes_down = !has_moved
                && (state.link.deleted_at.is_some() || state.link.disabled && !before.disabled);
            if attempt == 0 && !takes_down {
                self.limit_write(&caller.owner, network, &moved_to).await?;
            }
            let (change, decided) =
                self.plan_edit(caller, edit, &before, &mut state, chain).await?;
            if change.is_too_large() {
                return Err(shortfuse_core::Invalid::new(
                    "tags",
                    "and destinations change too much for one request: edit them in two",
                )
                .into());
            }
            if !self.store.commit(&change).await?.is_done() {
                continue;
            }
            if let Some(decision) = decided {
                self.confirm(decision).await;
            }
            if state.link.owner != before.owner
                || !before.destinations_since(&state.link).is_empty()
            {
                self.keep_late_decisions(&before, &mut state).await?;
            }
            if before.options.click_limit.is_none() && state.link.options.click_limit.is_some() {
                state.clicks_spent = self.store.clicks_spent(key).await?;
            }
            return Ok(state);
        }
        Err(Error::Contended)
    }

    async fn plan_edit(
        &self,
        caller: &Caller,
        edit: &Edit,
        before: &Link,
        state: &mut LinkState,
        mut chain: Chain,
    ) -> Result<(Change, Option<Decision>)> {
        let action = match edit {
            Edit::Patch(_) => "link.updated",
            Edit::Delete => "link.deleted",
            Edit::Restore => "link.restored",
            Edit::Transfer(_) => "link.transferred",
        };
        let (mut change, now) = (Change::default(), state.link.updated_at);
        change.insert(&self.link_record(
            &mut chain,
            action,
            &caller.actor,
            Some(before),
            &state.link,
        ));
        // Once the link has moved or is deleted, a fan-out can no longer find it.
        for wide in decision::in_force(&state.decisions).filter(|decision| decision.is_wide()) {
            change.mark(&before.key, wide, now);
        }

        let (link, mut decided) = (state.link.clone(), None);
        let (added, all) = (link.destinations_since(before), link.destinations());
        if !added.is_empty() {
            // A reinstatement was for the destinations that the link had then, so it excuses no new one.
            let screening = self.screen(&caller.owner, &added, Urgency::Interactive).await?;
            screening.admit(&[])?;
            decided = self.act_on(&screening, state, &mut change, &mut chain).await?;
            state.link.scans.await_answer(&screening.verdict);
            self.note_sites(&mut change, &added);
            if !added.iter().all(|url| caller.owner.trusts(url)) {
                state.link.caution_until = Some(after(now, CAUTION_PERIOD));
            }
        } else if matches!(edit, Edit::Restore) {
            let screening = self.screen(&caller.owner, &all, Urgency::Interactive).await?;
            screening.admit(&state.decisions)?;
            decided = self.act_on(&screening, state, &mut change, &mut chain).await?;
            state.link.scans.await_answer(&screening.verdict);
        }
        change.save_link(Some(before), &state.link).note_edit(&state.link);
        Ok((change, decided))
    }

    /// A wide decision about the old destination may have landed while the edit was under way.
    async fn keep_late_decisions(&self, before: &Link, state: &mut LinkState) -> Result<()> {
        let deny_set = self.deny_set().await?;
        let late = state.add_decisions(deny_set.covering(before).into_iter().cloned()).to_vec();
        let mut change = Change::default();
        late.iter().for_each(|decision| _ = change.mark(&before.key, decision, self.now()));
        self.commit_unconditional(&change).await
    }
}
