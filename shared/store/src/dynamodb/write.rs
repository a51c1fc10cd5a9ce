//! Writes that need no transaction, at half its price.

use aws_sdk_dynamodb::types::{PutRequest, WriteRequest};

use crate::dynamodb::item::{Item, Key, encode};
use crate::dynamodb::read::{BATCH_ATTEMPTS, pauses, wait};
use crate::{Result, Store, StoreError, Stored, Table};
use shortfuse_adapters::failed;

const BATCH_WRITE_LIMIT: usize = 25;

impl Store {
    /// Writes `value` whatever is there.
    pub async fn put<T: Stored>(&self, value: &T) -> Result<()> {
        if self.commit_in_process(|change| change.put(value)).await {
            return Ok(());
        }
        let request = self
            .client
            .put_item()
            .table_name(self.table_name(T::TABLE))
            .set_item(Some(encode(value)?));
        request.send().await.map(drop).map_err(failed("PutItem"))
    }

    /// [`put`](Self::put) for several values, each in a call of its own.
    pub async fn put_each<T: Stored>(&self, values: &[T]) -> Result<()> {
        self.side_by_side(values.iter().map(|value| self.put(value))).await.map(drop)
    }

    pub async fn delete_each<T: Stored>(&self, values: &[T]) -> Result<()> {
        self.delete_keys(T::TABLE, &Vec::from_iter(values.iter().map(T::key))).await
    }

    pub(crate) async fn delete_keys(&self, table: Table, keys: &[Key]) -> Result<()> {
        self.side_by_side(keys.iter().map(|key| self.delete_key(table, key))).await.map(drop)
    }

    async fn delete_key(&self, table: Table, key: &Key) -> Result<()> {
        if self.commit_in_process(|change| change.delete_key(table, key.clone())).await {
            return Ok(());
        }
        let request = self.client.delete_item().table_name(self.table_name(table));
        let reply = request.set_key(Some(key.clone().into_item())).send().await;
        reply.map(drop).map_err(failed("DeleteItem"))
    }

    pub(crate) async fn put_items(&self, table: Table, items: Vec<Item>) -> Result<()> {
        let request = |item| {
            PutRequest::builder()
                .set_item(Some(item))
                .build()
                .map(|put| WriteRequest::builder().put_request(put).build())
        };
        let requests: Vec<_> = items
            .into_iter()
            .map(request)
            .collect::<Result<_, _>>()
            .map_err(|error| StoreError::request("BatchWriteItem", error))?;
        self.side_by_side(
            requests.chunks(BATCH_WRITE_LIMIT).map(|batch| self.write_batch(table, batch.to_vec())),
        )
        .await
        .map(drop)
    }

    async fn write_batch(&self, table: Table, mut requests: Vec<WriteRequest>) -> Result<()> {
        for pause in pauses(BATCH_ATTEMPTS) {
            wait(pause).await;
            let request =
                self.client.batch_write_item().request_items(self.table_name(table), requests);
            let reply = request.send().await.map_err(failed("BatchWriteItem"))?;
            requests =
                reply.unprocessed_items.into_iter().flatten().flat_map(|(_, left)| left).collect();
            if requests.is_empty() {
                return Ok(());
            }
        }
        Err(StoreError::request("BatchWriteItem", "items stayed unprocessed"))
    }
}
