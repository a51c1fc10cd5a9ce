//! What an operator relies on: each failure's mitigation, the probe, and a restore.

use futures::future::join_all;
use serde_json::json;
use shortfuse_store::Table;
use shortfuse_tests::faults::Fault;
use shortfuse_tests::{Client, TestApp, serve};

use crate::URL;

const FAULTS: [fn() -> Fault; 4] =
    [|| Fault::Throttle, || Fault::Hang, || Fault::ServerError, || Fault::LostReply];

#[tokio::test(start_paused = true)]
async fn a_cached_link_outlasts_every_kind_of_failure_of_its_partition() {
    for fault in FAULTS {
        let app = TestApp::new().await;
        let visitor = Client::new(app.impatient_environment().short);
        app.owner.link("sale", URL).await;
        visitor.get("/sale").await.redirects_to(URL);
        app.faults.always("shortfuse-links", fault);
        app.clock.advance("30m");
        visitor.get("/sale").await.redirects_to(URL);
        visitor.get("/other").await.expect(503);
    }
}

#[tokio::test(start_paused = true)]
async fn creates_go_on_from_the_ids_in_hand_while_the_counter_fails() {
    for fault in FAULTS {
        let app = TestApp::new().await;
        let owner = app.owner.on(&app.impatient_environment().api);
        for _ in 0..14 {
            owner.create(json!({ "url": URL })).await;
        }
        app.faults.always("ids#", fault);
        let mut made = 0;
        while owner.post("/v1/links", json!({ "url": URL })).await.status == 201 {
            made += 1;
        }
        assert!((16..=34).contains(&made), "{made}");
        app.faults.clear();
        owner.create(json!({ "url": URL })).await;
    }
}

#[tokio::test]
async fn after_a_restore_no_code_of_a_lost_link_is_given_again() {
    let app = TestApp::new().await;
    let codes = async || {
        let owner = app.owner.on(&app.another_environment().api);
        join_all(
            (0..5).map(async |_| owner.create(json!({ "url": URL })).await["code"].to_string()),
        )
        .await
    };
    codes().await;
    let backup = app.items(Table::Links);
    let lost = codes().await;
    for table in [Table::Links, Table::Audit] {
        for item in app.items(table) {
            app.raw("DeleteItem", table, json!({ "Key": { "pk": item["pk"], "sk": item["sk"] } }));
        }
    }
    backup.iter().for_each(|item| drop(app.raw("PutItem", Table::Links, json!({ "Item": item }))));

    let advanced = shortfuse_manage::handle(
        &app.main.api,
        &app.main.service,
        json!({ "task": "advance-counters" }),
    );
    assert_eq!(advanced.await.unwrap(), json!({ "counters": 1 }));
    assert!(codes().await.iter().all(|code| !lost.contains(code)));
}

#[tokio::test]
async fn the_probe_fails_when_a_visit_would() {
    let app = TestApp::new().await;
    let url = serve(app.main.short.clone()).await.parse().unwrap();
    assert_eq!(shortfuse_rescan::probe(&url).await, Ok("local".to_owned()));
    app.faults.always("shortfuse-links", || Fault::ServerError);
    assert_eq!(
        shortfuse_rescan::probe(&url).await,
        Err("it answered 503 Service Unavailable".to_owned())
    );
}

#[tokio::test]
async fn a_feed_that_lists_our_own_domain_is_noticed() {
    let app = TestApp::with_feed().await;
    app.publish_feed("https://go.example/abc\nnot-go.example\nsub.go.example\n").await;
    assert_eq!(
        app.analyst.items("/v1/safety/feeds").await[0]["own_entries"],
        json!(["go.example/abc"])
    );
    assert_eq!(app.publish_feed("not-go.example\n").await.own_entries, [""; 0]);
}
