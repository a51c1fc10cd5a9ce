//! Shortfuse's one storage implementation, on DynamoDB. No SDK type leaves this crate's queries.
//!
//! Each module holds the stored form of one kind of item, and the reads that return it. Writes are
//! gathered in a [`Change`] and commit together.

mod accounts;
mod audit;
mod change;
mod counters;
mod error;
mod index;
mod item;
mod links;
mod read;
mod requests;
mod secrets;
mod system;
mod tables;

pub use change::{Change, Commit};
pub use error::StoreError;
pub use index::{Cursor, Page, PageRequest};
pub use item::Stored;
pub use links::{Mark, Site};
pub use requests::{DedupeClaim, Replay};
pub use secrets::{Secret, SecretsManagerSecret};
pub use tables::{Index, Table};

use aws_sdk_dynamodb::Client;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// The tables of one deployment in one region.
#[derive(Debug, Clone)]
pub struct Store {
    client: Client,
    table_prefix: String,
    region: String,
}

impl Store {
    pub fn new(client: Client, table_prefix: &str, region: &str) -> Self {
        Self { client, table_prefix: table_prefix.to_owned(), region: region.to_owned() }
    }

    pub fn region(&self) -> &str {
        &self.region
    }

    pub fn table_name(&self, table: Table) -> String {
        format!("{}-{}", self.table_prefix, table.suffix())
    }
}
