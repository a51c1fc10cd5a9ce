//! Points the AWS SDK at an embedded DynamoDB.
//!
//! The embedded database has no authentication, so it gets no socket: the SDK's HTTP client is
//! replaced by a function call.

use std::time::Duration;

use aws_sdk_dynamodb::config::retry::RetryPartition;
use aws_sdk_dynamodb::config::{
    BehaviorVersion, Builder, Credentials, Region, StalledStreamProtectionConfig,
};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use dynoxide::actions::execute_statement::ExecuteStatementRequest;
use dynoxide::{Database, DynoxideError};
use serde_json::json;
use shortfuse_runtime::{quick_retries, timeouts};
use shortfuse_store::{Store, Table};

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
        reply(self.dispatch(operation(request), request.body().bytes().unwrap_or_default()))
    }

    pub fn dispatch(&self, operation: &str, body: &[u8]) -> Result<String, DynoxideError> {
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
            "ExecuteStatement" => self.select(body),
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

    /// Unless it is asked for an order, dynoxide scans the table for the keys after an `IN`.
    fn select(&self, body: &[u8]) -> Result<String, DynoxideError> {
        let mut request: ExecuteStatementRequest =
            serde_json::from_slice(body).map_err(malformed)?;
        request.statement += " ORDER BY pk";
        serde_json::to_string(&self.0.execute_statement(request)?).map_err(malformed)
    }
}

impl HttpConnector for Embedded {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let embedded = self.clone();
        off_thread(move || embedded.answer(&request))
    }
}

fn off_thread(
    answer: impl FnOnce() -> Result<HttpResponse, ConnectorError> + Send + 'static,
) -> HttpConnectorFuture {
    HttpConnectorFuture::new(async move {
        let answered = tokio::task::spawn_blocking(answer).await;
        answered.map_err(|error| ConnectorError::other(Box::new(error), None))?
    })
}

pub(crate) fn reply(result: Result<String, DynoxideError>) -> Result<HttpResponse, ConnectorError> {
    let (status, body) = match result {
        Ok(body) => (200, body),
        Err(error) => (error.status_code(), error.to_json()),
    };
    let status = status.try_into().map_err(|error| ConnectorError::other(Box::new(error), None))?;
    Ok(HttpResponse::new(status, body.into()))
}

pub(crate) fn malformed(error: serde_json::Error) -> DynoxideError {
    DynoxideError::SerializationException(error.to_string())
}

/// An SDK client whose requests go to `connector`, with the functions' retries and dummy
/// credentials.
pub fn client(
    connector: impl HttpConnector + 'static,
    timeout: Duration,
) -> aws_sdk_dynamodb::Client {
    let config = config(connector)
        .retry_config(quick_retries())
        // By default all clients of a process share one budget of retries.
        .retry_partition(RetryPartition::custom("embedded").build())
        .timeout_config(timeouts(timeout));
    aws_sdk_dynamodb::Client::from_conf(config.build())
}

pub(crate) fn config(connector: impl HttpConnector + 'static) -> Builder {
    let connector = SharedHttpConnector::new(connector);
    Builder::new()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::from_static(REGION))
        .endpoint_url("http://127.0.0.1")
        .credentials_provider(Credentials::new("test", "test", None, None, "dummy"))
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
        .http_client(http_client_fn(move |_, _| connector.clone()))
}

/// A store behind `connector`, with all its tables.
pub async fn store(connector: impl HttpConnector + 'static) -> anyhow::Result<Store> {
    // Requests queue for one file here, so they get more patience than on AWS.
    with_tables(client(connector, Duration::from_secs(20))).await
}

pub(crate) async fn with_tables(client: aws_sdk_dynamodb::Client) -> anyhow::Result<Store> {
    let store = Store::new(client, TABLE_PREFIX, REGION);
    store.create_missing_tables().await?;
    Ok(store)
}

/// Does what DynamoDB's time to live does on AWS.
pub async fn expire_items(database: Embedded) -> anyhow::Result<()> {
    // A sweep reads every item, and nothing in the two largest tables expires.
    for table in [Table::Links, Table::Audit] {
        let name = format!("{TABLE_PREFIX}-{}", table.suffix());
        let off = json!({ "AttributeName": "ttl", "Enabled": false });
        let request = json!({ "TableName": name, "TimeToLiveSpecification": off });
        // Refused once it is off.
        drop(database.dispatch("UpdateTimeToLive", request.to_string().as_bytes()));
    }
    tokio::task::spawn_blocking(move || database.0.sweep_ttl()).await??;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_sweep_removes_what_has_expired_and_does_not_read_the_links() {
        let database = Embedded(Database::memory().unwrap());
        store(database.clone()).await.unwrap();
        let ask = |operation, request: serde_json::Value| {
            database.dispatch(operation, request.to_string().as_bytes()).unwrap()
        };
        let an_hour_ago = (jiff::Timestamp::now().as_second() - 3600).to_string();
        let item = json!({ "pk": { "S": "old" }, "sk": { "S": "-" }, "ttl": { "N": an_hour_ago } });
        let tables = ["shortfuse-limits", "shortfuse-links"];
        for table in tables {
            ask("PutItem", json!({ "TableName": table, "Item": item }));
        }
        expire_items(database.clone()).await.unwrap();
        let kept = tables.map(|table| ask("Scan", json!({ "TableName": table })).contains("old"));
        assert_eq!(kept, [false, true]);
    }
}
