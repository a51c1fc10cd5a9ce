//! What redirects while parts of the store are down.

use serde_json::json;
use shortfuse_tests::TestApp;
use shortfuse_tests::faults::Fault;

use crate::URL;

async fn cached(codes: &[&str]) -> TestApp {
    let app = TestApp::new().await;
    for code in codes {
        app.owner.link(code, &format!("https://{code}.example/")).await;
        app.visitor.get(&format!("/{code}")).await.expect(302);
    }
    app
}

#[tokio::test]
async fn without_the_links_table_a_cached_link_serves_for_an_hour_unless_something_happened_to_it()
{
    let app = cached(&["quiet", "blocked", "fanned", "deleted", "later"]).await;
    app.owner.link("uncached", URL).await;
    app.analyst.block("link", "blocked").await;
    app.analyst.block("host", "fanned.example").await;
    app.owner.delete("/v1/links/deleted").await.expect(204);
    app.settle().await;
    app.after("60s").await;

    app.faults.set(|seen| {
        (seen.is("shortfuse-links") && !seen.is("TransactWriteItems")).then_some(Fault::ServerError)
    });
    app.analyst.block("host", "later.example").await;
    app.clock.advance("59m");
    for (code, status) in [
        ("quiet", 302),
        ("blocked", 410),
        ("fanned", 410),
        ("later", 410),
        ("deleted", 503),
        ("uncached", 503),
    ] {
        assert_eq!(app.visitor.get(&format!("/{code}")).await.status, status, "{code}");
    }
    app.outlast_cache();
    app.visitor.get("/quiet").await.expect(503);
}

#[tokio::test]
async fn without_the_deny_set_nothing_redirects() {
    let app = cached(&["quiet"]).await;
    app.faults.always("shortfuse-denyset", || Fault::ServerError);
    app.outlast_cache();
    app.visitor.get("/quiet").await.page(503, "try again");
}

#[tokio::test]
async fn a_block_that_was_not_stored_gives_no_receipt() {
    let app = cached(&["live"]).await;
    app.faults.always("TransactWriteItems", || Fault::ServerError);
    app.analyst
        .decide(json!({ "action": "block", "scope": "link", "target": "live", "reason": "r" }))
        .await
        .problem(503, "unavailable");
}
