//! Writes that commit together or not at all.

use std::collections::HashMap;

use aws_sdk_dynamodb::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{Delete, Put, TransactWriteItem, Update};
use jiff::Timestamp;

use crate::dynamodb::item::{Item, Key, encode, number};
use crate::dynamodb::read::{pauses, wait};
use crate::{Result, Store, StoreError, Stored, Table};
use shortfuse_adapters::failed;

const CONFLICT_ATTEMPTS: usize = 6;

#[derive(Debug, Clone)]
enum Write {
    Put {
        item: Item,
        condition: Option<&'static str>,
        values: Option<Item>,
    },
    Update {
        key: Item,
        expression: String,
        condition: Option<&'static str>,
        names: HashMap<String, String>,
        values: Item,
    },
    Delete {
        key: Item,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Change {
    writes: Vec<(&'static str, Table, Result<Write>)>,
}

#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub enum Commit {
    Done,
    /// Nothing was written, because the conditions on these kinds of item failed.
    Refused(Vec<&'static str>),
}

impl Commit {
    pub fn is_done(&self) -> bool {
        *self == Self::Done
    }

    pub fn was_refused_by<T: Stored>(&self) -> bool {
        matches!(self, Self::Refused(kinds) if kinds.contains(&T::KIND))
    }
}

impl Change {
    /// Writes `value` unless its key is taken.
    pub fn insert<T: Stored>(&mut self, value: &T) -> &mut Self {
        self.put_if(value, Some("attribute_not_exists(pk)"), None)
    }

    /// Like [`insert`](Self::insert), but an item that has expired does not count.
    pub fn insert_over_expired<T: Stored>(&mut self, value: &T, now: Timestamp) -> &mut Self {
        let values = Item::from([(":now".to_owned(), number(now.as_second()))]);
        self.put_if(value, Some("attribute_not_exists(pk) OR #ttl <= :now"), Some(values))
    }

    /// Writes `value` whatever is there: only for items that never differ, or hold nothing to keep.
    pub fn put<T: Stored>(&mut self, value: &T) -> &mut Self {
        self.put_if(value, None, None)
    }

    /// Like [`put`](Self::put), unless this change has it already: a transaction cannot name an
    /// item twice.
    pub(crate) fn put_once<T: Stored>(&mut self, value: &T) -> &mut Self {
        let key = Some(value.key());
        let has_it = self.writes.iter().any(|(_, table, write)| {
            *table == T::TABLE
                && matches!(write, Ok(Write::Put { item, .. }) if Key::of(item) == key)
        });
        if has_it { self } else { self.put(value) }
    }

    /// Writes only the attributes that differ, so those of a newer release survive. An item with a
    /// `version` must still have `old`'s.
    pub fn replace<T: Stored>(&mut self, old: &T, new: &T) -> &mut Self {
        let update = encode(old)
            .and_then(|before| Ok(difference(old.key().into_item(), before, encode(new)?)));
        self.push::<T>(update)
    }

    /// Replaces `old`, or inserts if there was none.
    pub fn save<T: Stored>(&mut self, old: Option<&T>, new: &T) -> &mut Self {
        match old {
            Some(old) => self.replace(old, new),
            None => self.insert(new),
        }
    }

    pub fn delete<T: Stored>(&mut self, value: &T) -> &mut Self {
        self.push::<T>(Ok(Write::Delete { key: value.key().into_item() }))
    }

    pub(crate) fn delete_key(&mut self, table: Table, key: Key) -> &mut Self {
        self.writes.push(("item", table, Ok(Write::Delete { key: key.into_item() })));
        self
    }

    /// Writes `value`'s attributes, keeps any others, and adds one to the item's `changes`.
    pub(crate) fn merge_and_count<T: Stored>(&mut self, value: &T) -> &mut Self {
        let key = value.key().into_item();
        let update = encode(value).map(|item| {
            let mut write = difference(key.clone(), key, item);
            if let Write::Update { expression, condition, values, .. } = &mut write {
                *expression += " ADD changes :one";
                *condition = None;
                values.insert(":one".to_owned(), number(1));
            }
            write
        });
        self.push::<T>(update)
    }

    /// A transaction takes 100 items.
    pub fn is_too_large(&self) -> bool {
        self.writes.len() > 100
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub(crate) fn into_requests(self, store: &Store) -> Result<Vec<TransactWriteItem>> {
        let request = |(kind, table, write): (_, _, Result<Write>)| {
            let request = write?.into_request(store.table_name(table));
            request.map_err(|error| StoreError::format(kind, error))
        };
        self.writes.into_iter().map(request).collect()
    }

    fn put_if<T: Stored>(
        &mut self,
        value: &T,
        condition: Option<&'static str>,
        values: Option<Item>,
    ) -> &mut Self {
        self.push::<T>(encode(value).map(|item| Write::Put { item, condition, values }))
    }

    fn push<T: Stored>(&mut self, write: Result<Write>) -> &mut Self {
        self.writes.push((T::KIND, T::TABLE, write));
        self
    }
}

fn difference(key: Item, old: Item, new: Item) -> Write {
    let mut names = HashMap::new();
    let mut values = Item::new();
    let mut placeholder = |name: &str| {
        let number = names.len();
        names.insert(format!("#a{number}"), name.to_owned());
        number
    };
    let removed: Vec<_> = old
        .keys()
        .filter(|name| !new.contains_key(*name))
        .map(|name| format!("#a{}", placeholder(name)))
        .collect();
    let mut set = Vec::new();
    // `format` is always set, so that the expression is never empty.
    for (name, value) in
        new.into_iter().filter(|(name, value)| name == "format" || old.get(name) != Some(value))
    {
        let number = placeholder(&name);
        set.push(format!("#a{number} = :a{number}"));
        values.insert(format!(":a{number}"), value);
    }
    let mut expression = format!("SET {}", set.join(", "));
    if !removed.is_empty() {
        expression += &format!(" REMOVE {}", removed.join(", "));
    }
    let mut condition = "attribute_exists(pk)";
    if let Some(version) = old.get("version") {
        names.insert("#version".to_owned(), "version".to_owned());
        values.insert(":version".to_owned(), version.clone());
        condition = "#version = :version";
    }
    Write::Update { key, expression, condition: Some(condition), names, values }
}

impl Write {
    fn into_request(self, table: String) -> Result<TransactWriteItem, BuildError> {
        let request = TransactWriteItem::builder();
        let request = match self {
            Self::Put { item, condition, values } => {
                let names =
                    values.as_ref().map(|_| HashMap::from([("#ttl".to_owned(), "ttl".to_owned())]));
                let put = Put::builder()
                    .table_name(table)
                    .set_item(Some(item))
                    .set_condition_expression(condition.map(Into::into));
                request.put(
                    put.set_expression_attribute_names(names)
                        .set_expression_attribute_values(values)
                        .build()?,
                )
            }
            Self::Update { key, expression, condition, names, values } => {
                let update = Update::builder()
                    .table_name(table)
                    .set_key(Some(key))
                    .update_expression(expression);
                let update = update
                    .set_condition_expression(condition.map(Into::into))
                    .set_expression_attribute_names(Some(names));
                request.update(update.set_expression_attribute_values(Some(values)).build()?)
            }
            Self::Delete { key } => {
                request.delete(Delete::builder().table_name(table).set_key(Some(key)).build()?)
            }
        };
        Ok(request.build())
    }
}

pub(crate) fn was_accepted<T, E>(
    operation: &'static str,
    reply: Result<T, SdkError<E>>,
) -> Result<bool>
where
    E: std::error::Error + ProvideErrorMetadata + 'static,
{
    match reply {
        Err(error) if error.code() != Some("ConditionalCheckFailedException") => {
            Err(failed(operation)(error))
        }
        reply => Ok(reply.is_ok()),
    }
}

impl Store {
    /// [`Change::save`] for one item, at half the price of a transaction. `false` means that the
    /// item has changed, possibly by this very write, if its first reply was lost.
    pub async fn save<T: Stored>(&self, old: Option<&T>, new: &T) -> Result<bool> {
        if self.commit_in_process(|change| change.save(old, new)).await {
            return Ok(true);
        }
        let table = self.table_name(T::TABLE);
        let Some((_, _, write)) = Change::default().save(old, new).writes.pop() else {
            return Ok(true);
        };
        match write? {
            Write::Update { key, expression, condition, names, values } => {
                let update = self
                    .client
                    .update_item()
                    .table_name(table)
                    .set_key(Some(key))
                    .update_expression(expression);
                let update = update
                    .set_condition_expression(condition.map(Into::into))
                    .set_expression_attribute_names(Some(names));
                was_accepted(
                    "UpdateItem",
                    update.set_expression_attribute_values(Some(values)).send().await,
                )
            }
            Write::Put { item, condition, .. } => {
                let put = self.client.put_item().table_name(table).set_item(Some(item));
                was_accepted(
                    "PutItem",
                    put.set_condition_expression(condition.map(Into::into)).send().await,
                )
            }
            Write::Delete { .. } => Err(StoreError::format(T::KIND, "saving never deletes")),
        }
    }

    /// The SDK retries a lost reply under one request token, so a change never commits twice.
    pub async fn commit(&self, change: &Change) -> Result<Commit> {
        if change.is_empty() {
            return Ok(Commit::Done);
        }
        let writes = || change.clone().into_requests(self);
        if let Some(tables) = &self.in_process
            && tables.write(writes()?).await
        {
            return Ok(Commit::Done);
        }
        for pause in pauses(CONFLICT_ATTEMPTS) {
            wait(pause).await;
            let Err(error) =
                self.client.transact_write_items().set_transact_items(Some(writes()?)).send().await
            else {
                return Ok(Commit::Done);
            };
            let Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) =
                error.as_service_error()
            else {
                return Err(failed("TransactWriteItems")(error));
            };
            let codes: Vec<_> =
                cancelled.cancellation_reasons().iter().map(|reason| reason.code()).collect();
            // The SDK retries neither of these, and a retry may show which condition really fails.
            if codes
                .iter()
                .any(|code| matches!(code, Some("TransactionConflict" | "ThrottlingError")))
            {
                continue;
            }
            let refused = change
                .writes
                .iter()
                .zip(codes)
                .filter(|(_, code)| *code == Some("ConditionalCheckFailed"));
            let refused: Vec<_> = refused.map(|((kind, ..), _)| *kind).collect();
            return if refused.is_empty() {
                Err(failed("TransactWriteItems")(error))
            } else {
                Ok(Commit::Refused(refused))
            };
        }
        Err(StoreError::request(
            "TransactWriteItems",
            "TransactionConflict: other writes kept getting in the way",
        ))
    }
}
