//! The SDK's configuration, built by hand for a quick cold start.
//!
//! The default loader would parse every root certificate of the system, and its credential chain
//! would try the metadata address. Lambda puts credentials in the environment.

use std::path::PathBuf;
use std::time::Duration;

use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_dynamodb::config::SharedCredentialsProvider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{ConfigError, Env, Error};

/// The certificates of every AWS endpoint come from one of these.
const AWS_ROOTS: [&[u8]; 2] = [b"Amazon Root CA", b"Starfield Services Root"];

pub fn config(env: &Env, region: &str) -> Result<SdkConfig, Error> {
    let timeout =
        Duration::from_millis(env.optional("SHORTFUSE_STORE_TIMEOUT_MS")?.unwrap_or(1500));
    let mut trusted = TrustStore::empty().with_pem_certificate(aws_roots());
    if let Some(path) = env.optional::<PathBuf>("AWS_CA_BUNDLE")? {
        trusted.add_pem_certificate(
            std::fs::read(path).map_err(|error| ConfigError::new("AWS_CA_BUNDLE", error))?,
        );
    }
    let https =
        aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(CryptoMode::AwsLc));
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .credentials_provider(SharedCredentialsProvider::new(
            EnvironmentVariableCredentialsProvider::new(),
        ))
        .http_client(
            https
                .tls_context(TlsContext::builder().with_trust_store(trusted).build()?)
                .build_https(),
        )
        .retry_config(quick_retries())
        .timeout_config(timeouts(timeout));
    config.set_endpoint_url(env.optional("AWS_ENDPOINT_URL")?);
    Ok(config.build())
}

/// As PEM, from Mozilla's list.
fn aws_roots() -> String {
    // A root names itself as its issuer, within its first bytes.
    let is_aws = |der: &&[u8]| {
        AWS_ROOTS.iter().any(|name| der.windows(name.len()).take(256).any(|window| window == *name))
    };
    let roots =
        webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|root| root.as_ref()).filter(is_aws);
    roots
        .map(|der| {
            format!(
                "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
                STANDARD.encode(der)
            )
        })
        .collect()
}

/// The SDK's first pause is up to a second, which is a request's whole budget.
pub fn quick_retries() -> RetryConfig {
    RetryConfig::standard().with_max_attempts(3).with_initial_backoff(Duration::from_millis(20))
}

/// One call gets `total`, and one attempt half of it, so that a dead connection is tried again.
pub fn timeouts(total: Duration) -> TimeoutConfig {
    TimeoutConfig::builder().operation_timeout(total).operation_attempt_timeout(total / 2).build()
}

#[cfg(test)]
mod tests {
    #[test]
    fn amazons_four_roots_and_starfields_are_trusted() {
        assert!(super::aws_roots().matches("BEGIN").count() >= 5);
    }
}
