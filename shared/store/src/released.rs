//! The paths that version 0.1.0 published, so that programs written against it keep compiling.

pub use shortfuse_adapters::{
    ClickStream, Email, MOST_RECORDS_PER_PUT, Mailer, Objects, Queue, Secret,
};
#[cfg(feature = "aws")]
pub use shortfuse_adapters::{KinesisStream, S3Objects, SecretsManagerSecret, SesMailer, SqsQueue};

pub use crate::SentNotice as Told;
