//! Atomic counters: click limits and rate limits.

use aws_sdk_dynamodb::operation::update_item::UpdateItemError;
use aws_sdk_dynamodb::operation::update_item::builders::UpdateItemFluentBuilder;
use aws_sdk_dynamodb::types::{ReturnValue, ReturnValuesOnConditionCheckFailure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shortfuse_core::ids::LinkKey;
use shortfuse_core::limits::Quota;

use crate::error::failed;
use crate::item::{FORMAT, Key, Stored, codec, number, number_of, text, text_of};
use crate::{Change, Result, Store, StoreError, Table, links};

fn spent_key(link: &LinkKey) -> Key {
    Key::new(links::partition(link), "spent")
}

#[derive(Serialize, Deserialize)]
struct Spent {
    link: LinkKey,
    total: u64,
    last_visit: String,
}
codec!("spent clicks": Spent as Spent);

impl Stored for Spent {
    const TABLE: Table = Table::Counters;

    fn key(&self) -> Key {
        spent_key(&self.link)
    }
}

impl Change {
    /// For a link that is imported with part of its limit used.
    pub fn set_spent(&mut self, link: &LinkKey, total: u64) -> &mut Self {
        self.put(&Spent { link: link.clone(), total, last_visit: "import".to_owned() })
    }
}

impl Store {
    /// An update that adds `amount` to the item's `total`.
    pub(crate) fn add(
        &self,
        table: Table,
        key: Key,
        amount: i64,
        also_set: &str,
    ) -> UpdateItemFluentBuilder {
        (self
            .client
            .update_item()
            .table_name(self.table_name(table))
            .set_key(Some(key.into_item())))
        .update_expression(format!("SET #format = :format{also_set} ADD #total :amount"))
        .expression_attribute_names("#format", "format")
        .expression_attribute_names("#total", "total")
        .expression_attribute_values(":format", number(FORMAT))
        .expression_attribute_values(":amount", number(amount))
    }

    pub async fn clicks_spent(&self, link: &LinkKey) -> Result<u64> {
        let item = self.get_item(Table::Counters, spent_key(link)).await?;
        Ok(item.and_then(|item| number_of(&item, "total")).unwrap_or(0))
    }

    /// Takes one of `limit` clicks, or returns `false` when none is left. `visit` names the
    /// request, so that a retry after a lost reply finds its own click instead of taking another.
    pub async fn spend_click(&self, link: &LinkKey, limit: u64, visit: &str) -> Result<bool> {
        let update = self
            .add(Table::Counters, spent_key(link), 1, ", last_visit = :visit")
            .condition_expression(
                "attribute_not_exists(pk) OR (#total < :limit AND last_visit <> :visit)",
            )
            .expression_attribute_values(":limit", number(limit))
            .expression_attribute_values(":visit", text(visit))
            .return_values_on_condition_check_failure(ReturnValuesOnConditionCheckFailure::AllOld);
        let Err(error) = update.send().await else { return Ok(true) };
        match error.as_service_error() {
            Some(UpdateItemError::ConditionalCheckFailedException(refused)) => {
                Ok(refused.item().and_then(|item| text_of(item, "last_visit")) == Some(visit))
            }
            _ => Err(failed("UpdateItem")(error)),
        }
    }

    /// Adds to the window of `quota` that holds `now`, and returns the window's new count.
    pub async fn count(&self, quota: &Quota, amount: i64, now: Timestamp) -> Result<u64> {
        let end = quota.window_end(now);
        let update = self
            .add(
                Table::Limits,
                Key::new(format!("{}#{end}", quota.subject), "window"),
                amount,
                ", #ttl = :ttl",
            )
            .expression_attribute_names("#ttl", "ttl")
            .expression_attribute_values(":ttl", number(end + quota.window_seconds));
        new_total(update).await
    }
}

pub(crate) async fn new_total(update: UpdateItemFluentBuilder) -> Result<u64> {
    let reply =
        update.return_values(ReturnValue::AllNew).send().await.map_err(failed("UpdateItem"))?;
    reply
        .attributes()
        .and_then(|item| number_of(item, "total"))
        .ok_or_else(|| StoreError::format("counter", "no total"))
}
