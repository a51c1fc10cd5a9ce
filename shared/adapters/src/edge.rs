//! The cache in front of the short domains.

use async_trait::async_trait;

use crate::Result;

#[async_trait]
pub trait EdgeCache: Send + Sync {
    /// Asks it to forget the answers with this tag, and does not wait until it has. A request that
    /// repeats a `reference` does nothing more.
    async fn purge(&self, tag: &str, reference: &str) -> Result<()>;
}
