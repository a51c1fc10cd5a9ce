//! From an audit record to its locked copy, its jobs, its notice and its webhooks.

use std::collections::HashMap;

use futures::future::{BoxFuture, join_all, ready};
use futures::{FutureExt, join};
use serde::{Deserialize, Serialize};
use shortfuse_adapters::message_body;
use shortfuse_core::audit::{AuditEvent, DecisionEvent, Place, Record, ReviewEvent};

use shortfuse_core::ids::OwnerId;
use shortfuse_core::jobs::{CachePurge, Cleanup, Job, News, Notice, Patrol, PurgeCause};
use shortfuse_core::safety::cache_tag;
use shortfuse_core::safety::decision::Target;
use shortfuse_core::safety::review::Finding;
use shortfuse_service::audit::{archive_key, archived_form};
use shortfuse_store::{Result, StoreError};

use crate::Outbox;
use crate::invitation::Invited;
use crate::lot::LotNotice;
use crate::notice::without_personal_parts;
use crate::readable::Readable;

/// A queue message: try again to follow up the record at this place.
///
/// Failing the stream's batch over one record would hold up every block behind it. As a message it
/// fails by itself, and at worst ends among the dead letters, which raise an alarm and can be
/// replayed.
#[derive(Serialize, Deserialize)]
pub struct FollowUp {
    #[serde(alias = "unreadable_audit_record")]
    audit_record: String,
    /// All else has been done.
    #[serde(default)]
    lacks_only_its_copy: bool,
}

impl Outbox {
    /// Reads the records in one call, and notes their changes together, which no job waits for.
    /// Whatever fails there is tried again for each record by itself, so that no record fails for
    /// another.
    pub(crate) async fn follow_all(&self, places: Vec<Place>) -> Vec<Result<()>> {
        let records = self.store.audit_records(places.clone()).await.unwrap_or_default();
        let readable: Vec<_> = records.iter().filter_map(|one| Readable::of(one).ok()).collect();
        let by_place: HashMap<_, _> =
            readable.iter().map(|one| (one.record.place().to_string(), one)).collect();
        let is_noted = self.note_for_catalogs(&readable).map(|it| it.is_ok()).boxed().shared();
        let follow = async |place: &Place| {
            let Some(one) = by_place.get(&place.to_string()) else {
                return self.follow_alone(place).await;
            };
            let (acted, copied) = join!(self.act_on(one, is_noted.clone()), self.copy(one.record));
            self.queue_what_failed(place, acted, copied).await
        };
        join_all(places.iter().map(|place| Box::pin(follow(place)))).await
    }

    async fn follow_alone(&self, place: &Place) -> Result<()> {
        let (acted, copied) = match self.record_at(place).await {
            Ok(record) => join!(self.act_on_alone(&record), self.copy(&record)),
            Err(error) if error.is_permanent() => (Err(error), Ok(())),
            // While the table is down, no later record could be read either.
            Err(error) => return Err(error),
        };
        self.queue_what_failed(place, acted, copied).await
    }

    async fn queue_what_failed(
        &self,
        place: &Place,
        acted: Result<()>,
        copied: Result<()>,
    ) -> Result<()> {
        let message =
            FollowUp { audit_record: place.to_string(), lacks_only_its_copy: acted.is_ok() };
        let Err(error) = acted.and(copied) else { return Ok(()) };
        tracing::error!(%error, record = %place, "an audit record is taken out of the stream");
        if error.is_permanent() && self.notices.set_aside(message_body(&message)?).await.is_ok() {
            return Ok(());
        }
        self.notices.send(vec![message], 0).await
    }

    pub(crate) async fn follow_again(&self, message: FollowUp) -> Result<()> {
        let place = Place::parse(&message.audit_record)
            .ok_or_else(|| StoreError::format("message", "it names no audit record"))?;
        let record = self.record_at(&place).await?;
        let copied = self.copy(&record).await;
        if !message.lacks_only_its_copy {
            self.act_on_alone(&record).await?;
        }
        copied
    }

    async fn record_at(&self, place: &Place) -> Result<Record> {
        let record = self.store.audit_records(vec![place.clone()]).await?.pop();
        record.ok_or_else(|| StoreError::format("audit record", "it is gone"))
    }

    async fn copy(&self, record: &Record) -> Result<()> {
        self.archive.put_new(&archive_key(&record.place()), archived_form(record)).await
    }

    async fn act_on_alone(&self, record: &Record) -> Result<()> {
        self.act_on(&Readable::of(record)?, ready(false)).await
    }

    async fn act_on(
        &self,
        readable: &Readable<'_>,
        is_noted: impl Future<Output = bool> + Send,
    ) -> Result<()> {
        let note = async {
            if is_noted.await {
                return Ok(());
            }
            Box::pin(self.note_for_catalogs(std::slice::from_ref(readable))).await
        };
        let (jobs, notice) = consequences(readable);
        let steps: [BoxFuture<Result<()>>; _] = [
            Box::pin(self.jobs.send(Vec::from_iter(self.cache_purge(readable)), 0)),
            Box::pin(self.jobs.send(jobs, 0)),
            Box::pin(self.notices.send(Vec::from_iter(notice), 0)),
            Box::pin(self.announce(readable)),
            Box::pin(self.send_by_hand(readable)),
            Box::pin(self.jobs.send(Vec::from_iter(cleanup(readable)), 0)),
            Box::pin(self.jobs.send(Vec::from_iter(patrol(readable)), 0)),
            Box::pin(self.notices.send(Vec::from_iter(Invited::of(&readable.what)), 0)),
            Box::pin(self.notices.send(Vec::from_iter(LotNotice::of(readable)), 0)),
            Box::pin(note),
        ];
        join_all(steps).await.into_iter().collect()
    }

    /// For a change of what visitors get.
    fn cache_purge(&self, readable: &Readable) -> Option<CachePurge> {
        use AuditEvent::*;

        let (target, cause) = match readable.what.clone() {
            _ if self.settings.budget.edge_seconds() == 0 => return None,
            DecisionBlock(event) | DecisionWarn(event) | DecisionLift(event) => {
                (event.target, PurgeCause::Decision(event.decision))
            }
            LinkUpdated(change) | LinkDeleted(change) if !change.only_relabelled => {
                (Target::Link(readable.link.clone()?), PurgeCause::Edit(change.owner))
            }
            // After a transfer, the cached answer has the former owner's tag.
            LinkTransferred(change) => {
                (Target::Link(readable.link.clone()?), PurgeCause::Edit(change.previous_owner?))
            }
            _ => return None,
        };
        let tag = cache_tag::of_target(&target);
        Some(CachePurge { tag, cause, since: readable.event.at, is_second: false })
    }
}

/// The match has no catch-all arm, so that a new event cannot go without consequences by oversight.
fn consequences(readable: &Readable) -> (Vec<Job>, Option<Notice>) {
    use AuditEvent::*;

    let notice =
        |owner, news| Notice { owner, incident: readable.record.place().to_string(), news };
    match readable.what.clone() {
        DecisionBlock(DecisionEvent { decision, target, reason, .. }) => {
            let spread = Job::Spread { decision: decision.clone() };
            match target {
                Target::Link(link) => (vec![spread, Job::Blocked { link, decision }], None),
                Target::Owner(owner) => {
                    (vec![spread], Some(notice(owner, News::Suspended { reason })))
                }
                // Its fan-out finds the owners to tell.
                Target::Destinations(_) => (vec![spread], None),
            }
        }
        DecisionWarn(DecisionEvent { decision, .. })
        | DecisionLift(DecisionEvent { decision, .. }) => (vec![Job::Spread { decision }], None),
        LinkUpdated(change) => {
            let news = destination_changed(readable)
                .filter(|_| change.url_changed && change.lot.is_none());
            (Vec::new(), news.map(|news| notice(change.owner, news)))
        }
        AppealResolved(ReviewEvent { owner, resolution }) => {
            let reinstated = resolution.outcome == Finding::Reinstate;
            let news = |link| News::AppealAnswered { link, reinstated, reason: resolution.reason };
            (Vec::new(), readable.link.clone().map(|link| notice(owner, news(link))))
        }
        LinkCreated(_)
        | LinkDeleted(_)
        | LinkRestored(_)
        | LinkTransferred(_)
        | LinkExpired {}
        | LinkPurged {}
        | LinkReviewed {}
        | LinkApproved {}
        | DomainCreated(_)
        | DomainRetired { .. }
        | OwnerClosed { .. }
        | LogoChanged { .. }
        | MemberAccepted(_)
        | InvitationCreated { .. }
        | InvitationEnded { .. }
        | DomainUpdated(_)
        | OwnerCreated(_)
        | OwnerUpdated(_)
        | KeyCreated { .. }
        | KeyRevoked { .. }
        | MemberAdded(_)
        | MemberRemoved(_)
        | WebhookCreated(_)
        | WebhookDeleted(_)
        | WebhookTested { .. }
        | WebhookRetried { .. }
        | DecisionApplied { .. }
        | AllowanceAdded(_)
        | AllowanceRemoved(_)
        | BrandAdded { .. }
        | BrandRemoved { .. }
        | AppealFiled { .. }
        | ReportsResolved(_) => (Vec::new(), None),
    }
}

/// What must be looked at because of it.
fn patrol(readable: &Readable) -> Option<Patrol> {
    match readable.what.clone() {
        AuditEvent::LinkCreated(change) | AuditEvent::LinkUpdated(change)
            if change.needs_a_look =>
        {
            Some(Patrol::Examine { link: readable.link.clone()?, owner: change.owner })
        }
        AuditEvent::BrandAdded { domain } => {
            Some(Patrol::FindImitations { brand: domain, after: None, again: false })
        }
        AuditEvent::AllowanceRemoved(entry) => {
            Some(Patrol::Recheck { pattern: entry.pattern, after: None, again: false })
        }
        _ => None,
    }
}

/// What an admin's change leaves to do on many links.
fn cleanup(readable: &Readable) -> Option<Cleanup> {
    match readable.what.clone() {
        AuditEvent::OwnerClosed { owner } => Some(Cleanup::EmptyWorkspace { owner, again: false }),
        AuditEvent::DomainRetired { domain } => {
            Some(Cleanup::EmptyDomain { domain, after: None, again: false })
        }
        AuditEvent::OwnerUpdated(now)
            if now.has_no_edit_interstitial || !now.trusted_hosts.is_empty() =>
        {
            let owner = OwnerId::parse(&readable.record.subject)?;
            Some(Cleanup::EndInterstitials { owner, after: None, again: false })
        }
        _ => None,
    }
}

/// `None` if the link has been purged since, which leaves nothing to tell.
pub(crate) fn destination_changed(readable: &Readable) -> Option<News> {
    let content = readable.content.as_ref()?;
    // Older records name only the main destination.
    let added =
        if content.new_urls.is_empty() { content.url.as_slice() } else { &content.new_urls };
    Some(News::DestinationChanged {
        link: readable.link.clone()?,
        from: without_personal_parts(content.previous_url.as_ref()?),
        to: added.iter().map(without_personal_parts).collect::<Vec<_>>().join(" "),
        by: readable.event.actor.to_string(),
    })
}
