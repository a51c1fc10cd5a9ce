//! Audit records, in a partition for each subject.

use serde::{Deserialize, Serialize};
use shortfuse_core::audit::{Chain, Record};

use crate::{
    Result, Store, Stored, Table,
    item::{Key, codec, decode},
    read::first_page,
};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Record")]
struct RecordForm {
    subject: String,
    region: String,
    sequence: u64,
    body: String,
    hash: String,
    content: Option<String>,
}
codec!("audit record": Record as RecordForm);

fn record_key(subject: &str, region: &str, sequence: u64) -> Key {
    Key::new(subject, format!("{region}#{sequence:012}"))
}

impl Stored for Record {
    const TABLE: Table = Table::Audit;

    fn key(&self) -> Key {
        record_key(&self.subject, &self.region, self.sequence)
    }
}

impl Store {
    /// The end of a subject's chain in this region. Read it before the subject itself: a record
    /// appended to it then commits only if the subject has not changed since.
    pub async fn chain(&self, subject: &str) -> Result<Chain> {
        let query = self
            .partition(Table::Audit, subject, &format!("{}#", self.region))
            .scan_index_forward(false);
        let last = first_page(query, 1).await?.pop().map(decode).transpose()?;
        Ok(last.map_or_else(|| Chain::empty(subject, &self.region), Chain::ending_in))
    }

    /// A subject's records from all regions, each region's in order.
    pub async fn audit_trail(&self, subject: &str) -> Result<Vec<Record>> {
        self.all_in(subject, "").await
    }
}
