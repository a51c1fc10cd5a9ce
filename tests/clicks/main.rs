//! Counting at a size that is too slow for `cargo test`.

use shortfuse_tests::{TestApp, traffic::Traffic};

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
