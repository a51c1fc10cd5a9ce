//! Sizes that are too slow for `cargo test`.

use serde_json::{Value, json};
use shortfuse_core::ids::{Code, LinkKey};
use shortfuse_store::Table;
use shortfuse_tests::TestApp;
use shortfuse_tests::traffic::{Traffic, plant_link};

#[tokio::test]
async fn an_owner_of_100_000_links_is_suspended_in_one_transaction() {
    let app = TestApp::new().await;
    plant_link(&app, "template", None).await;
    let template = app.items(Table::Links).remove(0);
    let plant = |n: u32| {
        let (mut item, key) =
            (template.clone(), LinkKey::on_default_domain(Code::parse(&format!("n{n}")).unwrap()));
        (item["pk"]["S"], item["id"]["S"]) =
            (format!("link#{}", key.path()).into(), key.to_string().into());
        json!({ "PutRequest": { "Item": item } })
    };
    for first in (0..100_000).step_by(25) {
        let batch = json!({ "RequestItems": { app.store.table_name(Table::Links): (first..first + 25).map(plant).collect::<Value>() } });
        app.parts.database.dispatch("BatchWriteItem", batch.to_string().as_bytes()).unwrap();
    }
    let sample = || (0..100_000).step_by(997).map(|n| app.visitor.get(&format!("/n{n}")));
    for visit in sample() {
        visit.await.expect(302);
    }
    app.faults.take_seen();
    app.analyst.block("owner", TestApp::OWNER).await;
    let requests = app.faults.take_seen();
    assert!(
        requests.len() <= 8 && !requests.iter().any(|request| request.is("shortfuse-links")),
        "{requests:?}"
    );
    app.outlast_cache();
    for visit in sample() {
        visit.await.page(410, "blocked");
    }
}

#[tokio::test]
async fn a_million_clicks_count_once() {
    let app = TestApp::with(|settings| settings.min_bucket = 0).await;
    let mut traffic = Traffic::generate(&app, 1_000_000, 500, 1).await;
    let (crashes, replays) = traffic.deliver(&app, 10_000).await;
    assert!(crashes > 20 && replays > 10, "{crashes} crashes, {replays} replays");
    let from_hours = traffic.assert_counted(&app).await;

    app.after("48h").await;
    app.settle().await;
    let from_days = traffic.assert_counted(&app).await;
    println!(
        "exact after {crashes} crashes and {replays} replays; unique visitors off by {:.2}% from hours and {:.2}% from days",
        from_hours * 100.0,
        from_days * 100.0
    );
}
