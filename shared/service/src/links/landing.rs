//! The links behind a domain's root and its unknown codes.

use shortfuse_core::access::Caller;
use shortfuse_core::account::Owner;
use shortfuse_core::audit::Chain;
use shortfuse_core::destination::Destination;
use shortfuse_core::domain::{Domain, Landing};
use shortfuse_core::edit::{Edit, Patch};
use shortfuse_core::link::{Link, LinkState, Options};
use shortfuse_core::network::Network;
use shortfuse_store::Change;

use crate::screen::Urgency;
use crate::{Result, Service};

impl Service {
    /// Runs at the primary. The link belongs to the workspace of the admin who first set it.
    pub(crate) async fn point_landing(
        &self,
        admin: &Caller,
        domain: &Domain,
        landing: Landing,
        url: &Destination,
    ) -> Result<()> {
        let key = domain.landing_key(landing);
        let vouching = |owner: Owner| Caller {
            owner: Owner { trusted_hosts: vec![url.host().to_owned()], ..owner },
            ..admin.clone()
        };
        if let Some(state) = self.current_link(&key).await? {
            let caller = vouching(self.known_owner(&state.link.owner).await?);
            let patch =
                Patch { destination: Some(url.clone()), disabled: Some(false), ..Patch::default() };
            for edit in [Edit::Restore, Edit::Patch(Box::new(patch))] {
                self.edit_link(&caller, Network::UNKNOWN, &key, &edit, None).await?;
            }
            return Ok(());
        }
        let screening = self.screen(&admin.owner, &[url], Urgency::Interactive).await?;
        screening.admit(&[])?;
        let mut link = Link::new(
            key,
            admin.owner.id.clone(),
            self.store.slot().await?,
            url.clone(),
            Options::default(),
            self.now(),
        );
        link.scans.await_answer(&screening.verdict);
        let (mut change, mut chain) =
            (Change::default(), Chain::empty(&link.key.to_string(), self.store.region()));
        change.save_link(None, &link).insert(&self.link_record(
            &mut chain,
            "link.created",
            &admin.actor,
            None,
            &link,
        ));
        self.note_sites(&mut change, &[url]);
        self.act_on(&screening, &mut LinkState::new(link), &mut change, &mut chain).await?;
        self.commit_unconditional(&change).await
    }
}
