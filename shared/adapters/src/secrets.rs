//! Secrets, fetched when first needed.

use async_trait::async_trait;
use secrecy::SecretString;

use crate::Result;

#[async_trait]
pub trait Secret: Send + Sync {
    async fn fetch(&self) -> Result<SecretString>;
}

/// A secret that is already at hand, such as one read from a local file.
#[async_trait]
impl Secret for SecretString {
    async fn fetch(&self) -> Result<SecretString> {
        Ok(self.clone())
    }
}
