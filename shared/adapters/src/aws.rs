//! The adapters that call AWS. Only the functions need their SDK crates, which are slow to build.

mod cloudfront;
mod kinesis;
mod s3;
mod secrets_manager;
mod ses;
mod sqs;

pub use cloudfront::CloudFrontCache;
pub use kinesis::KinesisStream;
pub use s3::S3Objects;
pub use secrets_manager::SecretsManagerSecret;
pub use ses::SesMailer;
pub use sqs::{FairQueue, SqsQueue};
