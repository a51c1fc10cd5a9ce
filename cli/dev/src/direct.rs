//! The store of `shortfuse dev`. A function call cannot be lost or overheard, so nothing is tried
//! twice and nothing is signed.

mod convert;
mod reader;
mod writer;

use std::sync::Arc;

use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::timeout::TimeoutConfig;
use aws_sdk_dynamodb::types::TransactWriteItem;
use aws_smithy_runtime_api::client::auth::AuthSchemeId;
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use shortfuse_store::{InProcess, Item, Result, Store};

use self::reader::Reader;
use self::writer::{Thread, Writer};
use crate::data::DataDir;
use crate::embedded::{self, Embedded, operation};
use crate::low_priority;

/// Reads have connections of their own, so that a visitor does not wait while a write reaches the
/// disk.
#[derive(Debug, Clone)]
struct Direct {
    database: Embedded,
    writer: Arc<Writer>,
    /// Apart, so that no request's write is left to a thread that gives way.
    low_priority_writer: Arc<Writer>,
    queries: Embedded,
    reader: Arc<Reader>,
}

/// A store on the folder's database, to which `database` writes.
pub async fn store(data: &DataDir, database: Embedded) -> anyhow::Result<Store> {
    let direct = Direct {
        writer: Writer::new(database.clone(), Thread::Helper),
        // Each helper thread would get a share of the core of its own, at the visitors' cost.
        low_priority_writer: Writer::new(database.clone(), Thread::Callers),
        queries: Embedded(data.database()?),
        reader: Arc::new(Reader::new(data.database_path())),
        database,
    };
    let config = embedded::config(direct.clone())
        .allow_no_auth()
        .auth_scheme_preference([AuthSchemeId::from("noAuth")])
        .retry_config(RetryConfig::disabled())
        .timeout_config(TimeoutConfig::disabled());
    let store = embedded::with_tables(aws_sdk_dynamodb::Client::from_conf(config.build())).await?;
    Ok(store.in_process(Arc::new(direct)))
}

impl Direct {
    fn writer(&self) -> &Arc<Writer> {
        if low_priority::is_this_thread() { &self.low_priority_writer } else { &self.writer }
    }
}

impl HttpConnector for Direct {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        match operation(&request) {
            // Quicker than a hand-over to another thread.
            "Query" => HttpConnectorFuture::ready(self.queries.answer(&request)),
            "Scan" if !low_priority::is_this_thread() => self.database.call(request),
            _ => HttpConnectorFuture::new_boxed(self.writer().answer(request)),
        }
    }
}

impl InProcess for Direct {
    fn item(&self, table: &str, pk: &str, sk: &str) -> Result<Option<Item>> {
        self.reader.item(table, pk, sk)
    }

    fn partition(&self, table: &str, pk: &str, prefix: &str) -> Result<Vec<Item>> {
        self.reader.partition(table, pk, prefix)
    }

    fn between(&self, table: &str, pk: &str, low: &str, high: &str) -> Result<Vec<Item>> {
        self.reader.between(table, [pk, low, high])
    }

    fn write(&self, writes: Vec<TransactWriteItem>) -> BoxFuture<'static, bool> {
        match writes.into_iter().map(convert::write).collect() {
            Some(writes) => self.writer().commit(writes),
            None => ready(false).boxed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use jiff::Timestamp;
    use shortfuse_clicks::DAY;
    use shortfuse_clicks::rows::{DayRow, Subject};
    use shortfuse_core::ids::OwnerId;
    use shortfuse_store::{
        CatalogHead, CatalogWalk, Change, DomainFile, FeedPause, Logo, PageName,
    };

    use super::*;

    /// The direct store, and one that asks the same file as it would ask DynamoDB.
    async fn both() -> (tempfile::TempDir, Store, Store) {
        let folder = tempfile::tempdir().unwrap();
        let data = DataDir::lock(&folder.path().join("data")).unwrap();
        let database = Embedded(data.database().unwrap());
        let direct = store(&data, database.clone()).await.unwrap();
        (folder, direct, embedded::store(database).await.unwrap())
    }

    fn pause(name: &str, failures: u32) -> FeedPause {
        FeedPause { name: name.to_owned(), failures, until: Timestamp::UNIX_EPOCH }
    }

    #[tokio::test]
    async fn a_read_in_the_process_finds_what_a_request_finds() {
        let (_folder, direct, by_request) = both().await;
        let domain = shortfuse_core::links::domain::Domains::default().serving("").id.clone();
        let paths = ["a", "A", "a%", "a_b", "aé\"'", "a\u{10ffff}z", "b"];
        for path in paths {
            let file = DomainFile { domain: domain.clone(), path: path.into(), text: path.into() };
            by_request.put(&file).await.unwrap();
        }
        let owner = OwnerId::operators();
        by_request.put_catalog_pages(&owner, &[(1, "ά\n".to_owned())]).await.unwrap();
        for store in [&direct, &by_request] {
            for path in paths {
                assert_eq!(store.domain_file(&domain, path).await.unwrap().unwrap(), path);
            }
            assert_eq!(store.domain_file(&domain, "a_").await.unwrap(), None);
            assert_eq!(store.catalog_pages(&owner, &[1, 2]).await.unwrap(), [(1, "ά\n".into())]);
            assert!(store.catalog_walk().await.unwrap().is_none());
        }

        by_request.put(&CatalogWalk::default()).await.unwrap();
        assert!(direct.catalog_walk().await.unwrap().is_some());
    }

    #[tokio::test]
    async fn a_write_in_the_process_stores_what_a_request_stores() {
        let (_folder, direct, by_request) = both().await;
        let page = PageName { number: 7, oldest: "ά".into(), hash: String::new() };
        let head = |owner: &OwnerId| CatalogHead {
            owner: owner.clone(),
            pages: vec![page.clone()],
            retired: vec![0, u32::MAX],
            next_number: 8,
            ends_at: Some("end".into()),
            is_building: true,
            counted_at: Timestamp::UNIX_EPOCH,
            version: 1,
        };
        for (writer, id) in [(&direct, "1"), (&by_request, "2")] {
            let owner = OwnerId::parse(&format!("own_{id:0>16}")).unwrap();
            let first = head(&owner);
            let second = CatalogHead { ends_at: None, version: 2, ..first.clone() };
            let saves = [None, None, Some(&first), Some(&first)].into_iter();
            for (old, is_taken) in saves.zip([true, false, true, false]) {
                let new = if old.is_some() { &second } else { &first };
                assert_eq!(writer.save(old, new).await.unwrap(), is_taken);
            }
            assert_eq!(by_request.catalog_head(&owner).await.unwrap(), Some(second));

            let logo = Logo { owner: owner.clone(), png: vec![0, 255, 10] };
            writer.put(&logo).await.unwrap();
            assert_eq!(by_request.logo(&owner).await.unwrap().unwrap().png, logo.png);
            writer.delete_each(&[logo]).await.unwrap();
            assert!(by_request.logo(&owner).await.unwrap().is_none());
        }
    }

    #[tokio::test]
    async fn a_range_in_the_process_holds_the_rows_that_a_query_finds() {
        let (_folder, direct, by_request) = both().await;
        let subject = Subject::owner(&OwnerId::operators(), None);
        for day in 0..4 {
            let row = DayRow {
                subject: subject.clone(),
                day: day * DAY,
                minutes: Default::default(),
                breakdowns: Default::default(),
                visitors: Default::default(),
                hourly_visitors: Vec::new(),
                version: 1,
            };
            direct.put(&row).await.unwrap();
        }
        for store in [&direct, &by_request] {
            let rows = store.day_rows(&subject, DAY..3 * DAY).await.unwrap();
            assert_eq!(Vec::from_iter(rows.iter().map(|row| row.day)), [DAY, 2 * DAY]);
        }
    }

    #[tokio::test]
    async fn writes_that_commit_together_each_keep_their_own_result() {
        let (_folder, direct, by_request) = both().await;
        direct.put(&pause("7", 0)).await.unwrap();
        let names: Vec<_> = (0..250).chain([9]).map(|n| n.to_string()).collect();
        let insert = async |name: &String| {
            let mut change = Change::default();
            change.put(&pause(&format!("{name} too"), 1)).insert(&pause(name, 1));
            direct.commit(&change).await.unwrap().is_done()
        };
        let results = join_all(names.iter().map(insert)).await;

        let refused = names.iter().zip(results).filter(|(_, is_done)| !is_done);
        assert_eq!(Vec::from_iter(refused.map(|(name, _)| name)), ["7", "9"]);
        assert_eq!(by_request.feed_pause("7").await.unwrap(), Some(pause("7", 0)));
        assert_eq!(by_request.feed_pause("7 too").await.unwrap(), None);
        assert_eq!(by_request.feed_pause("249 too").await.unwrap(), Some(pause("249 too", 1)));
    }
}
