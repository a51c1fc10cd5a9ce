//! Queues on SQS.

use async_trait::async_trait;
use aws_sdk_sqs::types::{QueueAttributeName, SendMessageBatchRequestEntry};
use futures::{StreamExt, TryStreamExt, stream};

use crate::error::failed;
use crate::{Queue, Result, StoreError};

const MOST_IN_A_BATCH: usize = 10;
/// The limit on one message is also that on a whole batch.
const MOST_BYTES_IN_A_BATCH: usize = 1 << 20;
const BATCHES_AT_ONCE: usize = 8;

/// Names the tenant of a message.
type TenantOf = fn(&str) -> Option<String>;

pub struct SqsQueue {
    pub client: aws_sdk_sqs::Client,
    pub url: String,
}

/// A queue whose messages name their tenants. While one tenant has a backlog or is slow to handle,
/// SQS delivers the others' messages first.
pub struct FairQueue {
    pub queue: SqsQueue,
    pub dead_letters: Option<SqsQueue>,
    pub tenant_of: TenantOf,
}

#[async_trait]
impl Queue for SqsQueue {
    async fn send_bodies(&self, bodies: Vec<String>, delay_seconds: u16) -> Result<()> {
        self.send_all(&bodies, delay_seconds, |_| None).await
    }

    async fn backlog(&self) -> Result<u64> {
        let name = QueueAttributeName::ApproximateNumberOfMessages;
        let request = self.client.get_queue_attributes().queue_url(&self.url);
        let reply = request.attribute_names(name.clone()).send().await;
        let attributes = reply.map_err(failed("GetQueueAttributes"))?.attributes;
        let count = attributes.and_then(|attributes| attributes.get(&name)?.parse().ok());
        count.ok_or_else(|| StoreError::request("GetQueueAttributes", "it gave no count"))
    }
}

#[async_trait]
impl Queue for FairQueue {
    async fn send_bodies(&self, bodies: Vec<String>, delay_seconds: u16) -> Result<()> {
        self.queue.send_all(&bodies, delay_seconds, self.tenant_of).await
    }

    async fn set_aside(&self, body: String) -> Result<()> {
        match &self.dead_letters {
            Some(dead_letters) => dead_letters.send_bodies(vec![body], 0).await,
            None => self.queue.set_aside(body).await,
        }
    }

    async fn backlog(&self) -> Result<u64> {
        self.queue.backlog().await
    }
}

impl SqsQueue {
    async fn send_all(&self, bodies: &[String], delay: u16, tenant_of: TenantOf) -> Result<()> {
        let sends: Vec<_> =
            batches(bodies).map(|batch| self.send_batch(batch, delay, tenant_of)).collect();
        stream::iter(sends).buffer_unordered(BATCHES_AT_ONCE).try_collect().await
    }

    async fn send_batch(&self, bodies: &[String], delay: u16, tenant_of: TenantOf) -> Result<()> {
        let mut request = self.client.send_message_batch().queue_url(&self.url);
        for (number, body) in bodies.iter().enumerate() {
            let entry = SendMessageBatchRequestEntry::builder()
                .id(number.to_string())
                .message_body(body)
                .set_message_group_id(tenant_of(body))
                .delay_seconds(delay.into());
            request = request
                .entries(entry.build().map_err(|error| StoreError::format("message", error))?);
        }
        // A call that succeeds can still hold failed messages.
        match request.send().await.map_err(failed("SendMessageBatch"))?.failed().first() {
            Some(failure) => Err(StoreError::request("SendMessageBatch", failure.code())),
            None => Ok(()),
        }
    }
}

fn batches(mut bodies: &[String]) -> impl Iterator<Item = &[String]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = bodies.iter().take(MOST_IN_A_BATCH).take_while(|body| {
            bytes += body.len();
            bytes <= MOST_BYTES_IN_A_BATCH
        });
        // One that is too large by itself goes alone, for SQS to refuse.
        let count = fitting.count().max(1);
        bodies.split_off(..count)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_batch_ends_at_ten_messages_or_at_a_mebibyte() {
        let sizes = [vec![1; 12], vec![600_000, 600_000, 2_000_000, 1]].concat();
        let bodies: Vec<_> = sizes.into_iter().map(|size| "x".repeat(size)).collect();
        let counts: Vec<_> = super::batches(&bodies).map(<[_]>::len).collect();
        assert_eq!(counts, [10, 3, 1, 1, 1]);
    }
}
