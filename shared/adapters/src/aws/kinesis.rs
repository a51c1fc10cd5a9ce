//! Clicks into a Kinesis stream.

use async_trait::async_trait;
use aws_sdk_kinesis::config::Builder;
use aws_sdk_kinesis::config::retry::RetryConfig;
use aws_sdk_kinesis::error::SdkError;
use aws_sdk_kinesis::primitives::Blob;
use aws_sdk_kinesis::types::PutRecordsRequestEntry;

use crate::{ClickStream, NotSent, Result, StoreError, failed};

pub struct KinesisStream {
    client: aws_sdk_kinesis::Client,
    name: String,
}

impl KinesisStream {
    pub fn new(config: impl Into<Builder>, name: String) -> Self {
        // A retry after a lost reply would count its clicks twice.
        Self {
            client: aws_sdk_kinesis::Client::from_conf(
                config.into().retry_config(RetryConfig::disabled()).build(),
            ),
            name,
        }
    }
}

#[async_trait]
impl ClickStream for KinesisStream {
    async fn put(&self, lines: Vec<String>) -> Result<Vec<String>> {
        let mut request = self.client.put_records().stream_name(&self.name);
        for line in &lines {
            // A random key spreads a viral link over all shards.
            let entry = PutRecordsRequestEntry::builder()
                .partition_key(fastrand::u32(..).to_string())
                .data(Blob::new(line.as_bytes()));
            request =
                request.records(entry.build().map_err(|error| StoreError::format("click", error))?);
        }
        match request.send().await {
            Ok(reply) => Ok(lines
                .into_iter()
                .zip(reply.records())
                .filter(|(_, result)| result.error_code().is_some())
                .map(|(line, _)| line)
                .collect()),
            Err(SdkError::ServiceError(error))
                if error.err().is_provisioned_throughput_exceeded_exception() =>
            {
                Ok(lines)
            }
            Err(error) if was_not_sent(&error) => Ok(lines),
            Err(error) => Err(failed("PutRecords")(error)),
        }
    }
}

fn was_not_sent(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |error| error.source()).any(|cause| cause.is::<NotSent>())
}
