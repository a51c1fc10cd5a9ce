//! The audit trail: what is recorded, how tampering shows, and what follows a record.

use serde_json::{Value, json};
use shortfuse_adapters::{Objects, Queue};
use shortfuse_core::audit::Place;
use shortfuse_core::digest::sha256_hex;
use shortfuse_service::audit::archive_key;
use shortfuse_store::Table;
use shortfuse_tests::TestApp;
use shortfuse_tests::faults::Fault;

use crate::URL;

/// A link with three records: created, blocked, lifted.
async fn history() -> (TestApp, Vec<Value>) {
    let app = TestApp::new().await;
    let link = app.owner.link("Live-Link", URL).await;
    app.analyst.lift(&app.analyst.block("link", "Live-Link").await).await.expect(201);
    assert_eq!(app.analyst.verify_audit().await, (9, 9, vec![]));
    app.settle().await;
    assert_eq!(app.analyst.verify_audit().await, (9, 0, vec![]));
    let mut records = app.items(Table::Audit);
    records.retain(|record| record["pk"]["S"] == link["id"]);
    (app, records)
}

#[tokio::test]
async fn every_kind_of_tampering_is_found() {
    let differs = "it differs from its locked copy";
    let gone = "it has a locked copy but is gone from the table";
    for (index, tampering, expected) in [
        (1, "reword", &["its text does not match its hash", differs][..]),
        (1, "reword and rehash", &[differs, "it does not follow from the record before it"]),
        (2, "reword and rehash", &[differs]),
        (0, "change the destination", &["its content does not match its hash"]),
        (1, "delete", &["the record before it is missing", gone]),
        (2, "delete", &[gone]),
    ] {
        let (app, mut records) = history().await;
        let record = &mut records[index];
        let reworded = record["body"]["S"]
            .as_str()
            .unwrap()
            .replace("phishing", "spam")
            .replace("a mistake", "a bribe");
        match tampering {
            "reword" => record["body"]["S"] = reworded.into(),
            "reword and rehash" => {
                (record["hash"]["S"], record["body"]["S"]) =
                    (sha256_hex(&reworded).into(), reworded.into())
            }
            "change the destination" => record["content"]["S"] = "{}".into(),
            _ => {}
        }
        match tampering {
            "delete" => app.raw(
                "DeleteItem",
                Table::Audit,
                json!({ "Key": { "pk": record["pk"], "sk": record["sk"] } }),
            ),
            _ => app.raw("PutItem", Table::Audit, json!({ "Item": record })),
        };
        assert_eq!(app.analyst.verify_audit().await.2, expected, "{tampering} {index}");
    }
}

#[tokio::test]
async fn a_record_that_was_never_copied_is_a_fault_after_five_minutes() {
    let app = TestApp::new().await;
    app.clock.advance("5m");
    assert_eq!(app.analyst.verify_audit().await.2, ["it has no locked copy"; 6]);
}

#[tokio::test]
async fn a_long_trail_is_checked_whole_and_its_copies_hold_no_destination() {
    let app = TestApp::new().await;
    let link = app.owner.link("sale", URL).await;
    for n in 0..120 {
        app.owner.patch("/v1/links/sale", json!({ "title": n.to_string() })).await.expect(200);
    }
    app.faults.always("shortfuse-audit", || Fault::ServerError);
    assert!(app.main.background.deliver().await.is_err());
    app.faults.clear();
    app.settle().await;
    assert_eq!(app.analyst.verify_audit().await, (127, 0, vec![]));
    app.analyst
        .get(&format!("/v1/safety/audit/{}", "%F0%9F%98%80".repeat(900)))
        .await
        .problem(400, "invalid-request");
    let key = format!("audit/{}/local/000000000001.json", link["id"].as_str().unwrap());
    let copy = app.main.objects.original(&key).await.unwrap().unwrap();
    assert!(!String::from_utf8(copy).unwrap().contains("shop.example"));
}

#[tokio::test]
async fn a_record_that_cannot_be_read_is_set_aside_and_holds_up_no_block() {
    let app = TestApp::new().await;
    app.owner.link("first", "https://first.example/").await;
    app.owner.link("second", "https://second.example/").await;
    app.settle().await;
    app.analyst.block("link", "first").await;
    app.analyst.block("link", "second").await;

    let is_the_first_block = |item: &serde_json::Value| {
        item["pk"]["S"] == "lnk~ZGVmYXVsdC9maXJzdA" && item.to_string().contains("decision.block")
    };
    let record = app.items(Table::Audit).into_iter().find(is_the_first_block).unwrap();
    let from_a_newer_release = record.to_string().replace("decision.block", "decision.novel");
    let put = |item: serde_json::Value| app.raw("PutItem", Table::Audit, json!({ "Item": item }));
    put(from_a_newer_release.parse().unwrap());

    app.settle().await;
    let mail = app.files("mail");
    assert!(mail.len() == 1 && mail[0].contains("/second"), "{mail:?}");
    let dead = app.files("queues/notices-dead");
    assert!(dead.len() == 1 && dead[0].contains("lnk~ZGVmYXVsdC9maXJzdA"), "{dead:?}");

    // Once a release can read it, the message is sent again and the block's jobs follow.
    put(record);
    app.main.background.notices.send_bodies(dead, 0).await.unwrap();
    app.settle().await;
    assert!(app.files("mail").iter().any(|mail| mail.contains("/first")));
}

#[tokio::test]
async fn a_code_too_long_for_a_key_in_s3_is_copied_and_checked_like_any_other() {
    let app = TestApp::new().await;
    let code = "😀".repeat(190);
    let link = app.owner.create(json!({ "url": URL, "import": { "code": code } })).await;
    let id = link["id"].as_str().unwrap();
    for n in 0..120 {
        let edit = json!({ "title": n.to_string() });
        app.owner.patch(&format!("/v1/links/{id}"), edit).await.expect(200);
    }
    app.settle().await;
    // Version 0.1.0 filed it under a key that only a folder can have.
    let first = Place { subject: id.to_owned(), region: "local".to_owned(), sequence: 1 };
    let released = app.main.objects.path(&format!("audit/{first}.json"));
    std::fs::create_dir_all(released.parent().unwrap()).unwrap();
    let copy = app.main.objects.original(&archive_key(&first)).await.unwrap();
    std::fs::write(&released, copy.unwrap()).unwrap();
    app.another_environment();
    assert!(!released.exists() && app.main.objects.path(&archive_key(&first)).exists());
    assert_eq!(app.analyst.verify_audit().await, (127, 0, vec![]));
    assert_eq!(app.copies_checked().await, 127);

    let last = json!({ "pk": { "S": id }, "sk": { "S": "local#000000000121" } });
    app.raw("DeleteItem", Table::Audit, json!({ "Key": last }));
    let check = format!("/v1/safety/audit-check?subject={id}");
    let first = app.analyst.get(&format!("{check}&cursor=copies:")).await.json(200);
    let cursor = first["next_cursor"].as_str().unwrap();
    let second = app.analyst.get(&format!("{check}&cursor={cursor}")).await.json(200);
    assert_eq!(second["faults"][0]["record"], format!("{id}/local/000000000121"));
}

#[tokio::test]
async fn a_check_names_what_it_cannot_read_and_goes_on() {
    let (app, records) = history().await;
    let mut damaged = records[2].clone();
    damaged["hash"] = json!({ "N": "1" });
    let stray = json!({ "pk": { "S": "stray" }, "sk": { "S": "no place" } });
    for item in [damaged, stray] {
        app.raw("PutItem", Table::Audit, json!({ "Item": item }));
    }
    for key in ["audit/a-stray", "audit/z-stray"] {
        app.main.objects.put_new(key, Vec::new()).await.unwrap();
    }
    let (records, _, mut faults) = app.analyst.verify_audit().await;
    faults.sort();
    let no_record = "it cannot be read as a record";
    let no_copy = "it is not named as a locked copy is";
    assert_eq!(faults, [no_record, no_record, no_copy, no_copy]);
    assert_eq!(records, 10);
}
