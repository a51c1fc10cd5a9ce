//! The reads that every kind of item shares. All are strongly consistent unless they say otherwise.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use aws_sdk_dynamodb::operation::query::builders::QueryFluentBuilder;
use aws_sdk_dynamodb::types::KeysAndAttributes;
use backon::{BackoffBuilder, ExponentialBuilder};

use crate::dynamodb::item::{Item, Key, decode, text};
use crate::{Result, Store, StoreError, Stored, Table};
use shortfuse_adapters::failed;

const BATCH_GET_LIMIT: usize = 100;
/// DynamoDB's limit for the partition keys after a statement's `IN`.
const PARTITIONS_PER_STATEMENT: usize = 50;
pub(crate) const BATCH_ATTEMPTS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Consistency {
    Strong,
    /// At half the price.
    Eventual,
}

impl Store {
    pub(crate) async fn get_item(&self, table: Table, key: Key) -> Result<Option<Item>> {
        if let Some(tables) = &self.in_process {
            return tables.item(&self.table_name(table), &key.pk, &key.sk);
        }
        let request = self
            .client
            .get_item()
            .table_name(self.table_name(table))
            .set_key(Some(key.into_item()));
        Ok(request.consistent_read(true).send().await.map_err(failed("GetItem"))?.item)
    }

    pub(crate) async fn get<T: Stored>(&self, key: Key) -> Result<Option<T>> {
        self.get_item(T::TABLE, key).await?.map(decode).transpose()
    }

    /// The items that exist among `keys`, in no order.
    pub(crate) async fn get_items(
        &self,
        table: Table,
        keys: impl IntoIterator<Item = Key>,
    ) -> Result<Vec<Item>> {
        self.get_items_with(Consistency::Strong, table, keys).await
    }

    pub(crate) async fn get_items_with(
        &self,
        consistency: Consistency,
        table: Table,
        keys: impl IntoIterator<Item = Key>,
    ) -> Result<Vec<Item>> {
        let keys = HashSet::<Key>::from_iter(keys).into_iter();
        if let Some(tables) = &self.in_process {
            let name = self.table_name(table);
            return keys
                .filter_map(|key| tables.item(&name, &key.pk, &key.sk).transpose())
                .collect();
        }
        let keys: Vec<_> = keys.map(Key::into_item).collect();
        let batches = keys
            .chunks(BATCH_GET_LIMIT)
            .map(|keys| self.get_batch(consistency, table, keys.to_vec()));
        Ok(self.side_by_side(batches).await?.into_iter().flatten().collect())
    }

    /// The values that exist among `keys`, in the order of the keys.
    pub(crate) async fn get_all<T: Stored>(&self, keys: Vec<Key>) -> Result<Vec<T>> {
        let mut items = self.get_items(T::TABLE, keys.clone()).await?;
        let places: HashMap<_, _> = keys.iter().zip(0..).collect();
        items.sort_by_cached_key(|item| Key::of(item).and_then(|own| places.get(&own).copied()));
        items.into_iter().map(decode).collect()
    }

    async fn get_batch(
        &self,
        consistency: Consistency,
        table: Table,
        mut keys: Vec<Item>,
    ) -> Result<Vec<Item>> {
        let name = self.table_name(table);
        let mut items = Vec::new();
        for pause in pauses(BATCH_ATTEMPTS) {
            wait(pause).await;
            let wanted = KeysAndAttributes::builder()
                .set_keys(Some(keys))
                .consistent_read(consistency == Consistency::Strong)
                .build();
            let wanted = wanted.map_err(|error| StoreError::request("BatchGetItem", error))?;
            let request = self.client.batch_get_item().request_items(&name, wanted);
            let reply = request.send().await.map_err(failed("BatchGetItem"))?;
            items.extend(reply.responses.into_iter().flatten().flat_map(|(_, items)| items));
            keys = reply
                .unprocessed_keys
                .into_iter()
                .flatten()
                .flat_map(|(_, left)| left.keys)
                .collect();
            if keys.is_empty() {
                return Ok(items);
            }
        }
        Err(StoreError::request("BatchGetItem", "keys stayed unprocessed"))
    }

    /// A query for the items of one partition whose sort keys start with `prefix`.
    pub(crate) fn partition(&self, table: Table, pk: &str, prefix: &str) -> QueryFluentBuilder {
        let query = self.client.query().table_name(self.table_name(table)).consistent_read(true);
        let query = query.expression_attribute_values(":pk", text(pk));
        if prefix.is_empty() {
            query.key_condition_expression("pk = :pk")
        } else {
            query
                .key_condition_expression("pk = :pk AND begins_with(sk, :sk)")
                .expression_attribute_values(":sk", text(prefix))
        }
    }

    pub(crate) async fn all_in<T: Stored>(&self, pk: &str, prefix: &str) -> Result<Vec<T>> {
        self.items_in(T::TABLE, pk, prefix).await?.into_iter().map(decode).collect()
    }

    pub(crate) async fn items_in(&self, table: Table, pk: &str, prefix: &str) -> Result<Vec<Item>> {
        match &self.in_process {
            Some(tables) => tables.partition(&self.table_name(table), pk, prefix),
            // Boxed, so that the SDK's large future is not moved about when it is not needed.
            None => Box::pin(every_page(self.partition(table, pk, prefix))).await,
        }
    }

    /// The items whose sort keys are from `low` up to and with `high`.
    pub(crate) async fn items_between(
        &self,
        table: Table,
        pk: &str,
        low: &str,
        high: &str,
    ) -> Result<Vec<Item>> {
        if let Some(tables) = &self.in_process {
            return tables.between(&self.table_name(table), pk, low, high);
        }
        let query = (self.partition(table, pk, ""))
            .key_condition_expression("pk = :pk AND sk BETWEEN :low AND :high")
            .expression_attribute_values(":low", text(low))
            .expression_attribute_values(":high", text(high));
        every_page(query).await
    }

    /// The items of several partitions, in no order. A query can name only one, so this takes a
    /// statement, which IAM grants as `PartiQLSelect`.
    pub(crate) async fn items_in_all(&self, table: Table, pks: &[String]) -> Result<Vec<Item>> {
        let name = self.table_name(table);
        let pks = Vec::from_iter(BTreeSet::from_iter(pks));
        let found = match &self.in_process {
            Some(tables) => pks.iter().map(|pk| tables.partition(&name, pk, "")).collect(),
            None => {
                let statements = pks.chunks(PARTITIONS_PER_STATEMENT);
                self.side_by_side(statements.map(|pks| self.select(&name, pks))).await
            }
        };
        Ok(found?.into_iter().flatten().collect())
    }

    async fn select(&self, table: &str, pks: &[&String]) -> Result<Vec<Item>> {
        let places = vec!["?"; pks.len()].join(", ");
        let statement = (self.client.execute_statement().consistent_read(true))
            .statement(format!(r#"SELECT * FROM "{table}" WHERE pk IN [{places}]"#))
            .set_parameters(Some(pks.iter().map(|pk| text(*pk)).collect()));
        let mut items = Vec::new();
        let mut next = None;
        loop {
            let page = statement.clone().set_next_token(next).send().await;
            let page = page.map_err(failed("ExecuteStatement"))?;
            items.extend(page.items.unwrap_or_default());
            next = page.next_token;
            if next.is_none() {
                return Ok(items);
            }
        }
    }
}

/// Without the SDK's paginator, whose channels cost a redirect more than its one page does.
pub(crate) async fn every_page(query: QueryFluentBuilder) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut start = None;
    loop {
        let page = query.clone().set_exclusive_start_key(start).send().await;
        let page = page.map_err(failed("Query"))?;
        items.extend(page.items.unwrap_or_default());
        start = page.last_evaluated_key.filter(|key| !key.is_empty());
        if start.is_none() {
            return Ok(items);
        }
    }
}

/// Fewer than `limit` only if there are no more, however large they are.
pub(crate) async fn at_most(query: QueryFluentBuilder, limit: usize) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut start = None;
    loop {
        let left = i32::try_from(limit - items.len()).unwrap_or(i32::MAX);
        let page = query.clone().limit(left).set_exclusive_start_key(start).send().await;
        let page = page.map_err(failed("Query"))?;
        items.extend(page.items.unwrap_or_default());
        start = page.last_evaluated_key.filter(|key| !key.is_empty());
        if start.is_none() || items.len() >= limit {
            return Ok(items);
        }
    }
}

pub(crate) async fn first_page(query: QueryFluentBuilder, limit: usize) -> Result<Vec<Item>> {
    let reply = query
        .limit(i32::try_from(limit).unwrap_or(i32::MAX))
        .send()
        .await
        .map_err(failed("Query"))?;
    Ok(reply.items.unwrap_or_default())
}

/// The pause before each of `attempts` tries: none before the first, then random and growing.
pub(crate) fn pauses(attempts: usize) -> impl Iterator<Item = Option<Duration>> {
    let backoff = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(7))
        .with_jitter()
        .with_max_times(attempts - 1);
    std::iter::once(None).chain(backoff.build().map(Some))
}

pub(crate) async fn wait(pause: Option<Duration>) {
    if let Some(pause) = pause {
        tokio::time::sleep(pause).await;
    }
}
