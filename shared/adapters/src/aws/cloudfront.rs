//! Purges CloudFront's cache by tag.

use async_trait::async_trait;
use aws_sdk_cloudfront::types::{InvalidationBatch, Paths};

use crate::{EdgeCache, Result, StoreError, failed};

pub struct CloudFrontCache {
    pub client: aws_sdk_cloudfront::Client,
    pub distribution: String,
}

#[async_trait]
impl EdgeCache for CloudFrontCache {
    async fn purge(&self, tag: &str, reference: &str) -> Result<()> {
        let batch = (Paths::builder().quantity(1).items(format!("#{tag}")).build())
            .and_then(|paths| {
                InvalidationBatch::builder().paths(paths).caller_reference(reference).build()
            })
            .map_err(|error| StoreError::format("invalidation", error))?;
        let request = self.client.create_invalidation().distribution_id(&self.distribution);
        let reply = request.invalidation_batch(batch).send().await;
        reply.map(drop).map_err(failed("CreateInvalidation"))
    }
}
