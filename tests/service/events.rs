//! Lambda's events, through the code that the binaries run.

use axum::Router;
use axum::http::request::Parts;
use axum::response::AppendHeaders;
use futures::FutureExt;
use serde_json::{Value, json};
use shortfuse_adapters::Objects;
use shortfuse_runtime::http;
use shortfuse_tests::transport::sample_event;
use shortfuse_tests::{TestApp, repository};
use tower::ServiceExt;

async fn answer(router: &Router, event: Value) -> Value {
    json!(http::answer(router, serde_json::from_value(event).unwrap()).await.unwrap())
}

#[tokio::test]
async fn every_sample_event_works() {
    let app = TestApp::new().await;
    let mut used = Vec::new();
    let mut event = |name: &str| {
        used.push(format!("{name}.json"));
        sample_event(name)
    };
    let issued =
        shortfuse_manage::handle(&app.main.api, &app.main.service, event("issue-admin-key"))
            .await
            .unwrap();
    for (name, router, status) in [
        ("create", &app.main.api, 201),
        ("redirect", &app.main.short, 302),
        ("manage", &app.main.api, 200),
        ("safety", &app.main.api, 201),
        ("stats", &app.main.api, 200),
        ("peers", &app.main.api, 200),
        ("console", &app.main.api, 200),
    ] {
        let mut event = event(name);
        event["headers"]["authorization"] =
            json!(format!("Bearer {}", issued["key"].as_str().unwrap()));
        assert_eq!(answer(router, event).await["statusCode"], status, "{name}");
    }
    let advanced =
        shortfuse_manage::handle(&app.main.api, &app.main.service, event("advance-counters")).await;
    assert_eq!(advanced.unwrap()["counters"], 1);
    let background = &app.main.background;
    for name in ["rescan", "rescan-jobs"] {
        let failures = shortfuse_rescan::handle(
            &background.worker,
            serde_json::from_value(event(name)).unwrap(),
        )
        .await
        .unwrap();
        assert_eq!(failures, Default::default(), "{name}");
    }
    for name in ["outbox", "outbox-notices"] {
        let event =
            serde_json::from_str(&event(name).to_string().replace("us-east-1", "local")).unwrap();
        assert_eq!(background.outbox.handle(event).await.unwrap(), Default::default(), "{name}");
    }
    let copies = app.main.objects.keys("audit/own_0000000000000000/local/", None, 10).await;
    assert_eq!(copies.unwrap().len(), 1);
    for (name, reply) in [
        ("aggregate", json!({ "batchItemFailures": [] })),
        ("rebuild-statistics", json!({ "after": null })),
    ] {
        assert_eq!(
            background
                .aggregator
                .handle(serde_json::from_value(event(name)).unwrap())
                .await
                .unwrap(),
            reply
        );
    }
    app.clock.advance("1s");
    assert_eq!(app.analyst.case("spring-sale").await["clicks"]["per_minute"], 1);
    for file in std::fs::read_dir(repository("events")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(used.contains(&name), "no test loads events/{name}");
    }
}

#[tokio::test]
async fn no_path_query_or_host_can_make_a_function_panic() {
    let app = TestApp::new().await;
    app.owner.link("sale", crate::URL).await;
    let long = "é".repeat(20_000);
    for (path, query, host, status) in [
        ("/sale", "a b=\"<{é}>\"#`\\[]", "go.example", 302),
        ("/sale", "", "bad host[", 302),
        ("/sale?", "", "go.example", 302),
        ("/%73ale", "", "go.example", 404),
        ("/a b\n<>#é\\[]{}|^`", "", "go.example", 404),
        ("", "", "go.example", 404),
        ("//[", "", "go.example", 404),
        (&long, "", "go.example", 414),
    ] {
        let mut event = sample_event("redirect");
        event["rawPath"] = json!(path);
        event["rawQueryString"] = json!(query);
        event["headers"]["host"] = json!(host);
        assert_eq!(answer(&app.main.short, event).await["statusCode"], status, "{path} {query}");
    }
}

#[tokio::test]
async fn text_stays_text_and_other_bodies_become_base64() {
    for (body, sent, is_base64) in [("é".as_bytes(), "é", false), (b"\x89PNG", "iVBORw==", true)]
    {
        let router = Router::new().fallback(async move || body);
        let reply = answer(&router, sample_event("redirect")).await;
        assert_eq!((&reply["body"], &reply["isBase64Encoded"]), (&json!(sent), &json!(is_base64)));
    }
}

#[tokio::test]
async fn an_event_gives_the_same_request_however_it_is_read() {
    let router = Router::new().fallback(async |parts: Parts, body: String| {
        let [agent, cookie] = ["user-agent", "cookie"].map(|name| &parts.headers[name]);
        let twice = [("set-cookie", "a=1"), ("set-cookie", "b=2"), ("vary", "a"), ("vary", "b")];
        (
            AppendHeaders(twice),
            format!("{} {} {agent:?} {cookie:?} {body}", parts.method, parts.uri),
        )
    });
    let mut event = sample_event("redirect");
    event["rawQueryString"] = json!("a=b c");
    event["headers"]["user-agent"] = json!("a/\"b\", c");
    event["cookies"] = json!(["x=1", "y=2"]);
    event["body"] = json!("w6k=");
    event["isBase64Encoded"] = json!(true);
    let route = |request| router.clone().oneshot(request).map(|Ok(response)| response).boxed();
    let from_text = json!(http::answer_json(&route, &event.to_string()).await.unwrap());
    assert_eq!(from_text, answer(&router, event.clone()).await);
    assert_eq!(from_text["body"], r#"GET /spring-sale?a=b%20c "a/\"b\", c" "x=1; y=2" é"#);
    assert_eq!(from_text["cookies"], json!(["a=1", "b=2"]));
    assert_eq!(from_text["headers"]["vary"], "a, b");

    event["body"] = json!("not Base64");
    assert_eq!(answer(&router, event).await["statusCode"], 400);
}

#[tokio::test]
async fn a_function_url_delivers_its_path_still_encoded() {
    let app = TestApp::new().await;
    app.owner.link("sale", crate::URL).await;
    let mut event = sample_event("redirect");
    event["rawPath"] = json!("/%73ale");
    event["requestContext"]["domainName"] = json!("abc.lambda-url.us-east-1.on.aws");
    assert_eq!(answer(&app.main.short, event).await["headers"]["location"], crate::URL);
}

#[tokio::test]
async fn the_network_comes_from_the_event_and_a_request_cannot_be_a_task() {
    let app = TestApp::with(|settings| settings.rate_limits = Some(Default::default())).await;
    let mut event = sample_event("create");
    event["headers"]["authorization"] = json!(format!("Bearer {}", app.keys.owner_key));
    event["headers"]["x-forwarded-for"] = json!("203.0.113.9");
    assert_eq!(answer(&app.main.api, event).await["statusCode"], 201);
    let stored = app.everything_stored();
    assert!(stored.contains("198.51.100.0/24") && !stored.contains("203.0.113."));

    let mut event = sample_event("manage");
    event["body"] = json!(sample_event("issue-admin-key").to_string());
    let reply = shortfuse_manage::handle(&app.main.api, &app.main.service, event).await;
    assert_eq!(reply.unwrap()["statusCode"], 401);
}
