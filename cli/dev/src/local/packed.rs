//! Small objects as rows of one SQLite file. As files, each would cost a create more than all its
//! other work, and take three blocks of the disk.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, OptionalExtension, params};
use shortfuse_store::{Result, StoreError};

use crate::files::create_private;

/// Like a file that was not synced, a row survives a killed process, and perhaps not a power cut.
const SET_UP: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS objects (key TEXT PRIMARY KEY, bytes BLOB NOT NULL)";

pub struct PackedObjects {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
}

impl PackedObjects {
    pub fn new(path: PathBuf) -> Self {
        Self { path, connection: Mutex::default() }
    }

    pub fn put_new(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO objects VALUES (?, ?)";
        self.with(|file| file.prepare_cached(insert)?.execute(params![key, bytes]).map(drop))
    }

    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let select = "SELECT bytes FROM objects WHERE key = ?";
        self.with(|file| file.prepare_cached(select)?.query_row([key], |row| row.get(0)).optional())
    }

    pub fn keys(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        // No UTF-8 text has the byte FF.
        let select = "SELECT key FROM objects WHERE key >= max(?1, ?2) AND key != ?2 \
            AND key < ?1 || x'ff' ORDER BY key LIMIT ?3";
        let values = params![prefix, after.unwrap_or_default(), limit];
        self.with(|file| {
            file.prepare_cached(select)?.query_map(values, |row| row.get(0))?.collect()
        })
    }

    fn with<T>(&self, ask: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let failed = |error: anyhow::Error| {
            StoreError::request("using the audit copies", format!("{error:#}"))
        };
        let mut slot = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = slot.take().map_or_else(|| self.open(), Ok).map_err(failed)?;
        ask(slot.insert(connection)).map_err(|error| failed(error.into()))
    }

    fn open(&self) -> anyhow::Result<Connection> {
        create_private(&self.path)?;
        let connection = Connection::open(&self.path)?;
        connection.execute_batch(SET_UP)?;
        Ok(connection)
    }
}
