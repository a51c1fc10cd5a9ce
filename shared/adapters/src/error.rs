//! The one error of everything that stores data for the service, the tables included. Callers treat
//! all failures alike: they answer 503, or try again.

use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::display::DisplayErrorContext;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

/// The codes with which DynamoDB, SQS, S3 and SES refuse a request for what it holds.
const REFUSALS: [&str; 6] = [
    "ValidationException",
    "InvalidMessageContents",
    "InvalidParameterValue",
    "KeyTooLongError",
    "BadRequestException",
    "MessageRejected",
];

/// The store gave no usable answer. It never means that something does not exist.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("{operation} failed: {cause}")]
    Request { operation: &'static str, cause: String },
    #[error("a stored {kind} cannot be read or written: {cause}")]
    Format { kind: &'static str, cause: String },
}

impl StoreError {
    pub fn request(operation: &'static str, cause: impl ToString) -> Self {
        Self::Request { operation, cause: cause.to_string() }
    }

    pub fn format(kind: &'static str, cause: impl ToString) -> Self {
        Self::Format { kind, cause: cause.to_string() }
    }

    /// Whether the same call would fail again, however long one waited.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::Format { .. }) || REFUSALS.iter().any(|code| self.has_code(code))
    }

    /// Whether other writes to the same items kept getting in the way.
    pub fn is_conflict(&self) -> bool {
        self.has_code("TransactionConflict") || self.has_code("TransactionConflictException")
    }

    /// A cause starts with the service's error code, if it gave one.
    fn has_code(&self, code: &str) -> bool {
        matches!(self, Self::Request { cause, .. } if cause.split(':').next() == Some(code))
    }
}

/// For `map_err` on a call to any AWS service.
pub fn failed<E, R>(operation: &'static str) -> impl FnOnce(SdkError<E, R>) -> StoreError
where
    E: std::error::Error + ProvideErrorMetadata + 'static,
    R: std::fmt::Debug,
{
    move |error| match error.code() {
        // The full context would log the response, which can hold an item.
        Some(code) => StoreError::request(
            operation,
            format!("{code}: {}", error.message().unwrap_or_default()),
        ),
        None => StoreError::request(operation, DisplayErrorContext(&error)),
    }
}
