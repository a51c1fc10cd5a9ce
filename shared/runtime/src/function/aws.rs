//! The SDK's configuration, built by hand for a quick cold start.
//!
//! The default credential chain would try the metadata address. Lambda puts credentials in the
//! environment.

use std::path::PathBuf;
use std::time::Duration;

use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_dynamodb::config::{
    SharedCredentialsProvider, SharedHttpClient, StalledStreamProtectionConfig,
};

use crate::{ConfigError, Env, Error, quick_retries, sdk_http_client, timeouts};

pub fn config(env: &Env, region: &str) -> Result<SdkConfig, Error> {
    let timeout =
        Duration::from_millis(env.optional("SHORTFUSE_STORE_TIMEOUT_MS")?.unwrap_or(1500));
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .credentials_provider(SharedCredentialsProvider::new(
            EnvironmentVariableCredentialsProvider::new(),
        ))
        .http_client(http_client(env, sdk_http_client)?)
        // The time-outs end a stalled call sooner.
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
        .retry_config(quick_retries())
        .timeout_config(timeouts(timeout));
    config.set_endpoint_url(env.optional("AWS_ENDPOINT_URL")?);
    Ok(config.build())
}

/// A client that also trusts the certificates in `AWS_CA_BUNDLE`.
pub(super) fn http_client(
    env: &Env,
    build: fn(Option<&[u8]>) -> Result<SharedHttpClient, Error>,
) -> Result<SharedHttpClient, ConfigError> {
    let bad_bundle = |error: Error| ConfigError::new("AWS_CA_BUNDLE", error);
    let bundle = env.optional::<PathBuf>("AWS_CA_BUNDLE")?.map(std::fs::read).transpose();
    build(bundle.map_err(|error| bad_bundle(error.into()))?.as_deref()).map_err(bad_bundle)
}
