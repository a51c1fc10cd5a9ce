//! Objects that are written once.

use async_trait::async_trait;

use crate::Result;

/// In bytes, on S3.
pub const LONGEST_OBJECT_KEY: usize = 1024;

#[async_trait]
pub trait Objects: Send + Sync {
    /// Does nothing if the key is taken.
    async fn put_new(&self, key: &str, bytes: Vec<u8>) -> Result<()>;

    /// What was first written under the key, even if it has since been overwritten or deleted.
    async fn original(&self, key: &str) -> Result<Option<Vec<u8>>>;

    /// Up to `limit` keys that were ever written, in order, starting with `prefix` and past
    /// `after`.
    async fn keys(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Vec<String>>;
}
