//! How long a call to AWS may take, and how often it is tried.

use std::time::Duration;

use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;

/// The SDK's first pause is up to a second, which is a request's whole budget.
pub fn quick_retries() -> RetryConfig {
    RetryConfig::standard().with_max_attempts(3).with_initial_backoff(Duration::from_millis(20))
}

/// One call gets `total`, and one attempt half of it, so that a dead connection is tried again.
pub fn timeouts(total: Duration) -> TimeoutConfig {
    TimeoutConfig::builder().operation_timeout(total).operation_attempt_timeout(total / 2).build()
}
