//! From an audit record to its locked copy, its jobs and its notices.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shortfuse_core::audit::{Place, Record};
use shortfuse_core::decision::Target;
use shortfuse_core::ids::{DecisionId, LinkKey};
use shortfuse_core::jobs::{Job, News, Notice};
use shortfuse_service::safety::{archive_key, archived_form};
use shortfuse_store::{Result, StoreError};

use crate::Outbox;

impl Outbox {
    pub(crate) async fn follow(&self, place: &Place) -> Result<()> {
        let record = self.store.audit_records(vec![place.clone()]).await?.pop();
        let record =
            record.ok_or_else(|| StoreError::request("reading an audit record", "it is gone"))?;
        let (jobs, notice) = consequences(&record).unwrap_or_default();
        let key = archive_key(place);
        let (announced, archived, queued, told) = futures::join!(
            self.announce(&record),
            self.archive.put_new(&key, archived_form(&record)),
            self.jobs.send(jobs, 0),
            self.notices.send(Vec::from_iter(notice), 0),
        );
        archived.and(queued).and(told).and(announced)
    }
}

fn consequences(record: &Record) -> Option<(Vec<Job>, Option<Notice>)> {
    let event = record.parsed_body()?.event;
    let details = &event.details;
    let notice = |owner, news| Some(Notice { owner, incident: record.place().to_string(), news });
    match event.action.as_str() {
        "decision.block" | "decision.warn" | "decision.lift" => {
            let (decision, is_block): (DecisionId, _) =
                (read(&details["decision"])?, event.action == "decision.block");
            let spread = Job::Spread { decision: decision.clone() };
            Some(match read(&details["target"])? {
                Target::Link(link) if is_block => {
                    (vec![spread, Job::Blocked { link, decision }], None)
                }
                Target::Owner(owner) if is_block => (
                    vec![spread],
                    notice(owner, News::Suspended { reason: read(&details["reason"])? }),
                ),
                _ => (vec![spread], None),
            })
        }
        "link.updated" if details["url_changed"] == true => {
            let content = &serde_json::from_str::<Value>(record.content.as_ref()?).ok()?["content"];
            let (link, by) = (LinkKey::from_id(&record.subject)?, event.actor.to_string());
            let news = News::DestinationChanged {
                link,
                from: read(&content["previous_url"])?,
                to: read::<Vec<String>>(&content["new_urls"])
                    .map(|urls| urls.join(" "))
                    .or_else(|| read(&content["url"]))?,
                by,
            };
            Some((Vec::new(), notice(read(&details["owner"])?, news)))
        }
        "appeal.resolved" => {
            let (link, resolution) = (LinkKey::from_id(&record.subject)?, &details["resolution"]);
            let news = News::AppealAnswered {
                link,
                reinstated: resolution["outcome"] == "reinstate",
                reason: read(&resolution["reason"])?,
            };
            Some((Vec::new(), notice(read(&details["owner"])?, news)))
        }
        _ => None,
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}
