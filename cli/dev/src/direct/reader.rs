//! Reads items straight from dynoxide's SQLite file, which has a table of JSON for each of ours.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, Params};
use shortfuse_store::{Item, StoreError};

/// Up to three for each table.
const PREPARED_STATEMENTS: usize = 32;

#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    /// A read takes one for itself, so no thread waits for another of a lower priority.
    idle: Mutex<Vec<Connection>>,
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.path, flags)?;
        connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
        Ok(connection)
    }

    fn select(&self, table: &str, condition: &str, keys: impl Params) -> Result<Vec<Item>> {
        let idle = self.idle().pop();
        let connection = idle.map_or_else(|| self.connect(), Ok)?;
        let items = connection
            .prepare_cached(&format!(r#"SELECT item_json FROM "{table}" WHERE {condition}"#))?
            .query_and_then(keys, |row| {
                Ok(serde_json::from_str::<serde_dynamo::Item>(row.get_ref(0)?.as_str()?)?.into())
            })?
            .collect();
        self.idle().push(connection);
        items
    }

    pub fn item(&self, table: &str, pk: &str, sk: &str) -> Result<Option<Item>, StoreError> {
        let found = self.select(table, "pk = ? AND sk = ?", [stored(pk), stored(sk)]);
        Ok(found.map_err(|error| StoreError::request("GetItem", error))?.pop())
    }

    pub fn partition(&self, table: &str, pk: &str, prefix: &str) -> Result<Vec<Item>, StoreError> {
        // No UTF-8 text has the byte FF.
        let condition = "pk = ?1 AND sk >= ?2 AND sk < ?2 || x'ff' ORDER BY sk";
        let found = self.select(table, condition, [stored(pk), stored(prefix)]);
        found.map_err(|error| StoreError::request("Query", error))
    }

    pub fn between(&self, table: &str, keys: [&str; 3]) -> Result<Vec<Item>, StoreError> {
        let found =
            self.select(table, "pk = ? AND sk BETWEEN ? AND ? ORDER BY sk", keys.map(stored));
        found.map_err(|error| StoreError::request("Query", error))
    }
}

/// A key as dynoxide keeps it.
fn stored(text: &str) -> String {
    ["S:", text].concat()
}
