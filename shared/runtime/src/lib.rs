//! Runs the functions on Lambda: their configuration, AWS clients, logs and events.

mod after_response;
pub mod batch;
mod config;
#[cfg(feature = "aws")]
mod function;
pub mod http;
mod https;
mod retries;

pub use after_response::AfterResponse;
pub use config::{ConfigError, Env};
#[cfg(feature = "aws")]
pub use function::{Function, sdk_config};
pub use https::{sdk_http_client, unretried_http_client};
pub use lambda_runtime::Error;
pub use retries::{quick_retries, timeouts};
