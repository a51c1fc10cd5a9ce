//! The API's description, held to the code.

use serde_json::json;
use shortfuse_tests::{TestApp, assert_file, repository};
use shortfuse_web::Kind;

#[tokio::test]
async fn the_served_openapi_document_is_the_codes() {
    let app = TestApp::new().await;
    let mut document = json!(app.main.openapi());
    document.sort_all_objects();
    assert_file("shared/web/openapi.json", &format!("{document:#}\n"));
    for reference in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"].get(name).is_some(), "{name} is not defined");
    }
    assert_eq!(app.stranger.get("/openapi.json").await.json(200)["openapi"], "3.1.0");
}

#[tokio::test]
async fn the_manual_names_every_route_and_problem() {
    let manual = std::fs::read_to_string(repository("docs/api.md")).unwrap();
    for path in TestApp::new().await.main.openapi().paths.paths.keys() {
        assert!(manual.contains(&format!(" {path}`")), "{path}");
    }
    for (status, name, _) in Kind::ALL.iter().map(|kind| kind.describe()) {
        assert!(manual.contains(&format!("| {status} | `{name}`")), "{name}");
    }
}

#[tokio::test]
async fn unknown_routes_and_methods_are_problems() {
    let app = TestApp::new().await;
    app.stranger.get("/v2/links").await.problem(404, "not-found");
    app.stranger.delete("/v1/links").await.problem(405, "method-not-allowed");
    app.owner.get("/v1/links/%ff").await.problem(400, "invalid-request");
    assert_eq!(app.stranger.get("/healthz").await.json(200)["status"], "ok");
}
