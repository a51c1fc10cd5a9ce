//! The stand-ins refuse what AWS would, so that every other test can find what AWS would.

use axum::body::Body;
use axum::http::Request;
use futures::future::join_all;
use serde_json::{Value, json};
use shortfuse_adapters::{Objects, Queue};
use shortfuse_dev::{App, Parts};
use shortfuse_store::Table;
use shortfuse_tests::TestApp;
use shortfuse_tests::faults::Fault;
use tower::ServiceExt;

fn item(pk: &str, sk: &str, bytes: usize) -> Value {
    json!({ "pk": { "S": pk }, "sk": { "S": sk }, "text": { "S": "x".repeat(bytes) } })
}

#[tokio::test]
async fn the_queue_and_the_bucket_keep_to_their_limits() {
    let app = TestApp::new().await;
    for (body, delay, is_taken) in [
        ("\t\u{7f}\u{fffd}\u{10ffff}".to_owned(), 900, true),
        ("x".repeat(1 << 20), 0, true),
        ("x".repeat((1 << 20) + 1), 0, false),
        ("\u{fffe}".to_owned(), 0, false),
        ("\u{ffff}".to_owned(), 0, false),
        ("\u{1}".to_owned(), 0, false),
        ("x".to_owned(), 901, false),
    ] {
        let sent = app.main.background.notices.send_bodies(vec![body], delay).await;
        assert_eq!(sent.is_ok(), is_taken, "{sent:?}");
    }
    for (length, is_taken) in [(1024, true), (1025, false)] {
        let put = app.main.objects.put_new(&"k".repeat(length), Vec::new()).await;
        assert_eq!(put.is_ok(), is_taken);
    }
}

#[tokio::test]
async fn audit_copies_in_the_first_releases_files_are_listed_among_the_packed_ones() {
    let app = TestApp::new().await;
    let objects = &app.main.objects;
    let key = |name| format!("audit/some/{name}");
    for name in ["B", "c", "f"] {
        let file = objects.path(&key(name));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, "first").unwrap();
    }
    for (name, text) in [("a", "first"), ("a", "second"), ("c", "second"), ("é", "first")] {
        objects.put_new(&key(name), text.into()).await.unwrap();
    }
    objects.put_new("audit/someone", Vec::new()).await.unwrap();

    for limit in 1..=6 {
        let mut listed = Vec::<String>::new();
        loop {
            let after = listed.last().map(String::as_str);
            let page = objects.keys("audit/some/", after, limit).await.unwrap();
            assert_eq!(page.len(), limit.min(5 - listed.len()));
            if page.is_empty() {
                break;
            }
            listed.extend(page);
        }
        assert_eq!(listed, ["B", "a", "c", "f", "é"].map(key));
        for key in listed {
            assert_eq!(objects.original(&key).await.unwrap().unwrap(), b"first");
        }
    }
    assert_eq!(objects.original(&key("z")).await.unwrap(), None);
}

#[tokio::test]
async fn the_database_keeps_to_its_limits_on_items_keys_transactions_and_pages() {
    let app = TestApp::new().await;
    let table = app.store.table_name(Table::Links);
    let is_taken = |items: Vec<Value>| {
        let put = |item| json!({ "Put": { "TableName": table, "Item": item } });
        let request = json!({ "TransactItems": items.into_iter().map(put).collect::<Value>() });
        app.parts.database.dispatch("TransactWriteItems", request.to_string().as_bytes()).is_ok()
    };
    let many = |count, bytes| (0..count).map(|n| item("many", &format!("{n}"), bytes)).collect();
    assert!(is_taken(vec![item(&"p".repeat(2048), &"s".repeat(1024), 400_000)]));
    assert!(is_taken(many(100, 1)) && is_taken(many(10, 400_000)));
    for (what, items) in [
        ("item", vec![item("p", "s", 410_000)]),
        ("partition key", vec![item(&"p".repeat(2049), "s", 1)]),
        ("sort key", vec![item("p", &"s".repeat(1025), 1)]),
        ("count", many(101, 1)),
        ("total", many(11, 400_000)),
        ("repeat", vec![item("p", "s", 1); 2]),
    ] {
        assert!(!is_taken(items), "{what}");
    }
    let page = app.raw("Scan", Table::Links, json!({}));
    assert!(page.to_string().len() < 1_500_000 && page.get("LastEvaluatedKey").is_some());
}

#[tokio::test]
async fn transactions_that_meet_conflict_and_a_process_runs_out_of_descriptors() {
    let app = TestApp::new().await;
    let key = || app.owner.post("/v1/owners/me/keys", json!({})).into_future();
    join_all([key(), key()]).await;
    assert!(app.faults.transactions.conflicts() > 0);

    let open = |_| app.faults.sockets.clone().open();
    let sockets: Vec<_> = (0..1025).map(open).collect();
    assert_eq!(sockets.iter().filter(|socket| socket.is_err()).count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_body_that_stalls_is_given_up_on() {
    let app = TestApp::new().await;
    for (router, path) in [(&app.main.api, "/v1/reports"), (&app.main.short, "/-/continue")] {
        let body = Body::from_stream(futures::stream::pending::<std::io::Result<Vec<u8>>>());
        let request =
            Request::post(path).header("content-type", "application/x-www-form-urlencoded");
        let response = router.clone().oneshot(request.body(body).unwrap()).await.unwrap();
        assert_eq!(response.status(), 408, "{path}");
    }
}

#[tokio::test]
async fn a_service_that_cannot_write_is_not_healthy() {
    let app = TestApp::new().await;
    app.stranger.get("/healthz").await.expect(200);
    app.faults.always("UpdateItem", || Fault::ServerError);
    app.stranger.get("/healthz").await.problem(503, "unavailable");
    app.faults.clear();

    let no_folder = app.parts.folder.join("file");
    std::fs::write(&no_folder, "").unwrap();
    let other = App::new(Parts { folder: no_folder, ..app.parts.clone() });
    app.stranger.on(&other.api).get("/healthz").await.problem(503, "unavailable");
}
