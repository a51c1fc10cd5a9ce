//! A secret in Secrets Manager.

use async_trait::async_trait;
use secrecy::SecretString;

use crate::{Result, Secret, StoreError, failed};

pub struct SecretsManagerSecret {
    pub client: aws_sdk_secretsmanager::Client,
    pub id: String,
}

#[async_trait]
impl Secret for SecretsManagerSecret {
    async fn fetch(&self) -> Result<SecretString> {
        let reply = self
            .client
            .get_secret_value()
            .secret_id(&self.id)
            .send()
            .await
            .map_err(failed("GetSecretValue"))?;
        reply
            .secret_string
            .map(Into::into)
            .ok_or_else(|| StoreError::format("secret", "it holds no text"))
    }
}
