//! Checks the audit trail, a page at a time, in two sweeps.
//!
//! The first goes through the table: each record must match its hash, follow its predecessor and equal
//! its locked copy. The second goes through the locked copies, because a chain whose end was cut off
//! looks whole from the table alone.

use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use serde_json::json;
use shortfuse_core::Invalid;
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::audit::{Place, Record};
use shortfuse_store::Objects;

use crate::{Error, Result, Service};

const PAGE: usize = 100;
/// A record younger than this may simply not have been copied yet.
const COPIED_WITHIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Default)]
pub struct AuditCheck {
    pub records: usize,
    pub copies: usize,
    /// Records too new to have a copy.
    pub awaiting_copy: usize,
    pub faults: Vec<(Place, String)>,
    pub next: Option<String>,
}

pub fn archive_key(place: &Place) -> String {
    format!("audit/{place}.json")
}

/// The locked copy leaves out the owner's content, so that deleting a link deletes its destination.
pub fn archived_form(record: &Record) -> Vec<u8> {
    json!({ "body": record.body, "hash": record.hash }).to_string().into_bytes()
}

pub(super) fn checked_subject(subject: &str) -> Result<&str, Invalid> {
    let is_id = (1..=1000).contains(&subject.len())
        && subject.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_~".contains(&b));
    if is_id {
        Ok(subject)
    } else {
        Err(Invalid::new("subject", "must be a link's, owner's or decision's ID"))
    }
}

impl Service {
    pub async fn check_audit(
        &self,
        caller: &Caller,
        archive: &dyn Objects,
        subject: Option<&str>,
        cursor: Option<&str>,
    ) -> Result<AuditCheck> {
        caller.require(Scope::SafetyRead)?;
        let subject = subject.map(checked_subject).transpose()?;
        let unknown = || Invalid::new("cursor", "is not one that this check gave out");
        let (sweep, after) = cursor.unwrap_or("table:").split_once(':').ok_or_else(unknown)?;
        let after = Some(after)
            .filter(|after| !after.is_empty())
            .map(|after| Place::parse(after).ok_or_else(unknown))
            .transpose()?;
        if after.as_ref().zip(subject).is_some_and(|(after, subject)| after.subject != subject) {
            return Err(unknown().into());
        }
        match sweep {
            "table" => self.check_table(archive, subject, after.as_ref()).await,
            "copies" => self.check_copies(archive, subject, after.as_ref()).await,
            _ => Err(unknown().into()),
        }
    }

    async fn check_table(
        &self,
        archive: &dyn Objects,
        subject: Option<&str>,
        after: Option<&Place>,
    ) -> Result<AuditCheck> {
        let (records, last) = self.store.audit_page(subject, after, PAGE).await?;
        let earlier = self
            .store
            .audit_records(records.iter().filter_map(|record| record.place().previous()).collect())
            .await?;
        let keys: Vec<_> = records.iter().map(|record| archive_key(&record.place())).collect();
        let reads: Vec<_> = keys.iter().map(|key| archive.original(key)).collect();
        let copies: Vec<_> =
            stream::iter(reads).buffered(16).try_collect().await.map_err(Error::from)?;

        let next = last.map_or("copies:".to_owned(), |last| format!("table:{last}"));
        let mut check =
            AuditCheck { records: records.len(), next: Some(next), ..AuditCheck::default() };
        for (record, copy) in records.iter().zip(copies) {
            let place = record.place();
            let previous = earlier.iter().find(|other| Some(other.place()) == place.previous());
            let is_new = record
                .parsed_body()
                .is_some_and(|body| self.now().duration_since(body.event.at).abs() < COPIED_WITHIN);
            let copy_fault = match copy {
                // Each region locks the copies of its own records.
                _ if record.region != self.store.region() => None,
                Some(copy) => (serde_json::from_slice::<serde_json::Value>(&copy).ok()
                    != serde_json::from_slice(&archived_form(record)).ok())
                .then_some("it differs from its locked copy"),
                None if is_new => {
                    check.awaiting_copy += 1;
                    None
                }
                None => Some("it has no locked copy"),
            };
            let faults = record.fault(previous).into_iter().chain(copy_fault);
            check.faults.extend(faults.map(|fault| (place.clone(), fault.to_owned())));
        }
        Ok(check)
    }

    async fn check_copies(
        &self,
        archive: &dyn Objects,
        subject: Option<&str>,
        after: Option<&Place>,
    ) -> Result<AuditCheck> {
        let prefix = subject.map_or("audit/".to_owned(), |subject| format!("audit/{subject}/"));
        let keys = archive.keys(&prefix, after.map(archive_key).as_deref(), PAGE).await?;
        let places: Vec<_> = keys
            .iter()
            .filter_map(|key| Place::parse(key.strip_prefix("audit/")?.strip_suffix(".json")?))
            .collect();
        let records = self.store.audit_records(places.clone()).await?;
        let missing =
            places.iter().filter(|place| !records.iter().any(|record| record.place() == **place));
        Ok(AuditCheck {
            copies: places.len(),
            faults: missing
                .map(|place| {
                    (place.clone(), "it has a locked copy but is gone from the table".to_owned())
                })
                .collect(),
            next: places.last().map(|last| format!("copies:{last}")),
            ..AuditCheck::default()
        })
    }
}
