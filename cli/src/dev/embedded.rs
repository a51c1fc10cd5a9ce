//! Points the AWS SDK at an embedded DynamoDB.
//!
//! The embedded database has no authentication, so it gets no socket: the SDK's HTTP client is
//! replaced by a function call.

use std::time::Duration;

use aws_sdk_dynamodb::config::{
    BehaviorVersion, Credentials, Region, StalledStreamProtectionConfig,
};
use aws_smithy_runtime_api::client::{
    http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn},
    orchestrator::{HttpRequest, HttpResponse},
    result::ConnectorError,
};
use dynoxide::{Database, DynoxideError};
use shortfuse_runtime::{quick_retries, timeouts};
use shortfuse_store::Store;

pub const TABLE_PREFIX: &str = "shortfuse";
pub const REGION: &str = "local";

#[derive(Clone)]
pub struct Embedded(pub Database);

impl std::fmt::Debug for Embedded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Embedded")
    }
}

/// The name of the DynamoDB operation that a request asks for.
pub fn operation(request: &HttpRequest) -> &str {
    request
        .headers()
        .get("x-amz-target")
        .and_then(|target| target.rsplit('.').next())
        .unwrap_or_default()
}

impl Embedded {
    pub fn answer(&self, request: &HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let (status, body) =
            match self.dispatch(operation(request), request.body().bytes().unwrap_or_default()) {
                Ok(body) => (200, body),
                Err(error) => (error.status_code(), error.to_json()),
            };
        Ok(HttpResponse::new(
            status.try_into().map_err(|error| ConnectorError::other(Box::new(error), None))?,
            body.into(),
        ))
    }

    pub fn dispatch(&self, operation: &str, body: &[u8]) -> Result<String, DynoxideError> {
        let malformed =
            |error: serde_json::Error| DynoxideError::SerializationException(error.to_string());
        macro_rules! call {
            ($method:ident) => {
                serde_json::to_string(
                    &self.0.$method(serde_json::from_slice(body).map_err(malformed)?)?,
                )
                .map_err(malformed)
            };
        }
        match operation {
            "BatchGetItem" => call!(batch_get_item),
            "BatchWriteItem" => call!(batch_write_item),
            "CreateTable" => call!(create_table),
            "DeleteItem" => call!(delete_item),
            "GetItem" => call!(get_item),
            "GetRecords" => call!(get_records),
            "GetShardIterator" => call!(get_shard_iterator),
            "ListStreams" => call!(list_streams),
            "ListTables" => call!(list_tables),
            "PutItem" => call!(put_item),
            "Query" => call!(query),
            "Scan" => call!(scan),
            "TransactWriteItems" => call!(transact_write_items),
            "UpdateItem" => call!(update_item),
            "UpdateTimeToLive" => call!(update_time_to_live),
            other => Err(DynoxideError::SerializationException(format!(
                "the embedded database is not wired for {other}"
            ))),
        }
    }
}

impl HttpConnector for Embedded {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let embedded = self.clone();
        HttpConnectorFuture::new(async move {
            let answered = tokio::task::spawn_blocking(move || embedded.answer(&request)).await;
            answered.map_err(|error| ConnectorError::other(Box::new(error), None))?
        })
    }
}

/// An SDK client whose requests go to `connector`, with dummy credentials.
pub fn client(
    connector: impl HttpConnector + 'static,
    timeout: Duration,
) -> aws_sdk_dynamodb::Client {
    let connector = SharedHttpConnector::new(connector);
    let config = aws_sdk_dynamodb::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::from_static(REGION))
        .endpoint_url("http://127.0.0.1")
        .credentials_provider(Credentials::new("test", "test", None, None, "dummy"))
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
        .retry_config(quick_retries())
        // By default all clients of a process share one budget of retries.
        .retry_partition(
            aws_sdk_dynamodb::config::retry::RetryPartition::custom("embedded").build(),
        )
        .timeout_config(timeouts(timeout))
        .http_client(http_client_fn(move |_, _| connector.clone()));
    aws_sdk_dynamodb::Client::from_conf(config.build())
}

/// A store behind `connector`, with all its tables.
pub async fn store(connector: impl HttpConnector + 'static) -> anyhow::Result<Store> {
    // Requests queue for one file here, so they get more patience than on AWS.
    let store = Store::new(client(connector, Duration::from_secs(20)), TABLE_PREFIX, REGION);
    store.create_missing_tables().await?;
    Ok(store)
}

/// Does what DynamoDB's time to live does on AWS.
pub async fn expire_items(Embedded(database): Embedded) -> anyhow::Result<()> {
    tokio::task::spawn_blocking(move || database.sweep_ttl()).await??;
    Ok(())
}
