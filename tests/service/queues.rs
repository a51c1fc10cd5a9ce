//! What one bad record, one backlog or one slow tenant does to the work behind it.

use axum::Router;
use futures::join;
use serde_json::json;
use shortfuse_adapters::Queue;
use shortfuse_runtime::batch::Failures;
use shortfuse_tests::faults::Fault;
use shortfuse_tests::receiver::{Reaction, Receiver};
use shortfuse_tests::{TestApp, eventually, serve};

use crate::URL;

#[tokio::test]
async fn a_bucket_that_fails_holds_up_no_block_and_gets_its_copies_later() {
    let app = TestApp::new().await;
    // No folder can be made where a file is.
    let obstacle = app.parts.folder.join("objects");
    std::fs::write(&obstacle, "").unwrap();
    for n in 0..12 {
        app.owner.link(&format!("link{n}"), URL).await;
    }
    app.analyst.block("link", "link0").await;
    app.settle().await;
    assert_eq!(app.files("mail").len(), 1);

    std::fs::remove_file(obstacle).unwrap();
    app.after("10s").await;
    assert_eq!(app.analyst.verify_audit().await, (19, 0, vec![]));
}

#[tokio::test]
async fn a_blocks_jobs_do_not_wait_for_the_catalogs_note() {
    let app = TestApp::new().await;
    app.settle().await;
    app.owner.link("sale", URL).await;
    app.analyst.block("link", "sale").await;
    app.faults.always("changed#", || Fault::Hang);
    tokio::select! {
        _ = app.main.background.deliver() => panic!("the note did not hang"),
        () = eventually("the jobs are queued", 5, async || {
            (!app.files("queues/takedowns").is_empty()).then_some(())
        }) => {}
    }
}

#[tokio::test]
async fn a_message_that_can_never_succeed_is_set_aside_at_once() {
    let app = TestApp::new().await;
    let background = &app.main.background;
    for queue in [&background.jobs, &background.notices, &background.webhooks] {
        queue.send_bodies(vec![r#"{"job": "of-a-newer-release"}"#.to_owned()], 0).await.unwrap();
    }
    app.settle().await;
    let dead = |queue| app.files(&format!("queues/{queue}-dead")).len();
    assert_eq!((dead("jobs"), dead("notices")), (1, 2));

    assert_eq!(shortfuse_dev::replay_dead_letters(&app.parts.folder).unwrap(), 3);
    assert_eq!((dead("jobs"), background.jobs.receive().unwrap().records.len()), (0, 1));
}

#[tokio::test]
async fn a_backlog_of_rescans_does_not_delay_a_fan_out() {
    let app = TestApp::new().await;
    app.owner.link("sale", URL).await;
    app.settle().await;
    let background = &app.main.background;
    let rescan = json!({ "job": "tend", "links": [] }).to_string();
    background.jobs.send_bodies(vec![rescan; 1000], 0).await.unwrap();
    app.analyst.block("host", "shop.example").await;
    for _ in 0..4 {
        background.deliver().await.unwrap();
    }
    assert!(app.files("queues/jobs").len() > 500);
    assert_eq!(app.files("mail").len(), 1);
}

#[tokio::test]
async fn sweeps_take_turns_and_add_nothing_to_a_backlog() {
    let app = TestApp::new().await;
    app.owner.link("sale", URL).await;
    app.settle().await;
    app.clock.advance("1h");
    let background = &app.main.background;
    let (first, second) = join!(background.sweep(), background.sweep());
    first.and(second).unwrap();
    let waiting = app.files("queues/jobs");
    assert_eq!(waiting.len(), 1);

    background.jobs.send_bodies(vec![waiting[0].clone(); 2000], 0).await.unwrap();
    background.sweep().await.unwrap();
    assert_eq!(app.files("queues/jobs").len(), 2001);
}

/// Runs the queues as `shortfuse dev` does, until `wait` ends. Nothing that hangs ends by then.
async fn while_delivering(app: &TestApp, wait: impl Future<Output = ()>) {
    tokio::select! {
        () = app.main.background.keep_delivering() => {}
        () = app.main.background.keep_running_jobs() => {}
        () = wait => {}
    }
}

#[tokio::test]
async fn one_owners_hanging_webhooks_hold_up_nobody_elses() {
    let app = TestApp::with(|settings| settings.allows_private_webhooks = true).await;
    let (_, noisy) = app.admin.new_owner(json!({ "name": "Noisy" })).await;
    let (hanging, _) = Receiver::of(&noisy, json!(null)).await;
    hanging.will(&[Reaction::Hang; 200]);
    let (quiet, _) = Receiver::of(&app.owner, json!(null)).await;
    for _ in 0..120 {
        noisy.create(json!({ "url": URL })).await;
    }
    while app.main.background.deliver().await.unwrap() {}
    while_delivering(&app, async {
        eventually("a hanging request", 60, async || hanging.take().pop()).await;
        app.owner.link("sale", URL).await;
        eventually("the other delivery", 60, async || quiet.take().pop()).await;
    })
    .await;
    assert_eq!(noisy.items("/v1/owners/me/webhooks").await[0]["last_error"], json!(null));
}

#[tokio::test]
async fn an_owner_whose_turn_is_taken_holds_no_second_function() {
    let (app, receiver, _) = crate::webhooks::with_a_webhook(json!(null)).await;
    receiver.will(&[Reaction::Hang]);
    let background = &app.main.background;
    app.owner.link("first", URL).await;
    while_delivering(&app, async {
        eventually("a hanging request", 60, async || receiver.take().pop()).await;
        // What a second invocation would do, were it given the same message.
        let batch = shortfuse_outbox::Event::Notices(background.webhooks.receive().unwrap());
        assert_eq!(background.outbox.handle(batch).await.unwrap(), Failures::default());
    })
    .await;
    assert_eq!((receiver.take().len(), app.files("queues/webhooks").len()), (0, 2));
}

#[tokio::test]
async fn a_feed_that_hangs_holds_up_no_other_and_is_not_called_healthy() {
    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let working = serve(Router::new().fallback("shop.example")).await;
    let app = TestApp::from_parts(|parts| {
        let feeds = [format!("a-silent={silent}/"), format!("working={working}/")];
        parts.feeds.extend(feeds.map(|feed| feed.parse().unwrap()));
    })
    .await;
    app.owner.link("sale", URL).await;
    app.main.background.sweep().await.unwrap();
    let is_blocked = async || (app.owner.status_of("sale").await == "blocked").then_some(());
    while_delivering(&app, eventually("the block", 60, is_blocked)).await;

    let health = async || app.analyst.items("/v1/safety/feeds").await[0]["health"].clone();
    assert_eq!(health().await, "downloading");
    app.clock.advance("2m");
    assert_eq!(health().await, "failing");
}
