//! Objects in a versioned S3 bucket.

use async_trait::async_trait;
use aws_sdk_s3::error::ProvideErrorMetadata;

use crate::{Objects, Result, StoreError, failed};

pub struct S3Objects {
    pub client: aws_sdk_s3::Client,
    pub bucket: String,
}

#[async_trait]
impl Objects for S3Objects {
    async fn put_new(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        match self
            .client
            .put_object()
            .bucket(&self.bucket)
            .key(key)
            .if_none_match("*")
            .body(bytes.into())
            .send()
            .await
        {
            Err(error) if error.code() != Some("PreconditionFailed") => {
                Err(failed("PutObject")(error))
            }
            _ => Ok(()),
        }
    }

    async fn original(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let listed = self
            .client
            .list_object_versions()
            .bucket(&self.bucket)
            .prefix(key)
            .send()
            .await
            .map_err(failed("ListObjectVersions"))?;
        // Versions come newest first.
        let Some(first) = listed.versions().iter().rfind(|version| version.key() == Some(key))
        else {
            return Ok(None);
        };
        let request = self
            .client
            .get_object()
            .bucket(&self.bucket)
            .key(key)
            .set_version_id(first.version_id.clone());
        let body = request.send().await.map_err(failed("GetObject"))?.body.collect().await;
        Ok(Some(body.map_err(|error| StoreError::request("GetObject", error))?.to_vec()))
    }

    async fn keys(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let mut marker = after.map(str::to_owned);
        loop {
            let request = self
                .client
                .list_object_versions()
                .bucket(&self.bucket)
                .prefix(prefix)
                .set_key_marker(marker);
            let listed = request
                .max_keys(i32::try_from(limit).unwrap_or(1000))
                .send()
                .await
                .map_err(failed("ListObjectVersions"))?;
            let mut keys: Vec<_> =
                listed.versions().iter().filter_map(|version| version.key.clone()).collect();
            // A page can end between a key's delete marker and the version that it hides.
            keys.extend(listed.delete_markers().iter().filter_map(|deleted| deleted.key.clone()));
            keys.sort();
            keys.dedup();
            if !keys.is_empty() || listed.is_truncated != Some(true) {
                return Ok(keys);
            }
            marker = listed.next_key_marker;
        }
    }
}
