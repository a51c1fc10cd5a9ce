//! Reads from a database in this process, and writes to it. Building a request and parsing its
//! reply would take several times as long as either.

use std::fmt::Debug;
use std::sync::Arc;

use aws_sdk_dynamodb::types::TransactWriteItem;
use futures::future::BoxFuture;

use crate::dynamodb::item::Item;
use crate::{Change, Result, Store};

/// The tables that the store's client leads to. Each read must see every write that has ended.
pub trait InProcess: Debug + Send + Sync {
    fn item(&self, table: &str, pk: &str, sk: &str) -> Result<Option<Item>>;

    /// The items whose sort keys start with `prefix`, in the order of those keys.
    fn partition(&self, table: &str, pk: &str, prefix: &str) -> Result<Vec<Item>>;

    /// The items whose sort keys are from `low` up to and with `high`, in that order.
    fn between(&self, table: &str, pk: &str, low: &str, high: &str) -> Result<Vec<Item>>;

    /// Makes all the writes, or none and returns `false`. They then go through the client, whose
    /// answer says what is wrong with them, if anything is.
    fn write(&self, writes: Vec<TransactWriteItem>) -> BoxFuture<'static, bool>;
}

impl Store {
    /// What `tables` can do is then done there, and all else through the client. Only for a
    /// deployment of one region.
    pub fn in_process(self, tables: Arc<dyn InProcess>) -> Self {
        Self { in_process: Some(tables), ..self }
    }

    /// Whether the change that `plan` makes has been committed. If not, nothing was written.
    pub(crate) async fn commit_in_process(
        &self,
        plan: impl FnOnce(&mut Change) -> &mut Change,
    ) -> bool {
        let Some(tables) = &self.in_process else { return false };
        let writes = std::mem::take(plan(&mut Change::default())).into_requests(self);
        let Ok(writes) = writes else { return false };
        tables.write(writes).await
    }
}
