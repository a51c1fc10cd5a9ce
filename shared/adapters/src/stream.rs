//! The stream of clicks.

use async_trait::async_trait;

use crate::Result;

pub const MOST_RECORDS_PER_PUT: usize = 500;

#[async_trait]
pub trait ClickStream: Send + Sync {
    /// Returns the lines that were certainly not stored. After an error nobody knows, so sending
    /// them again could count them twice.
    async fn put(&self, lines: Vec<String>) -> Result<Vec<String>>;
}

/// Among the causes of a failed call, it says that no connection was made, so nothing has arrived.
#[derive(Debug, thiserror::Error)]
#[error("could not connect")]
pub struct NotSent(#[source] pub Box<dyn std::error::Error + Send + Sync>);
