//! The commands that check a deployment: `audit`, `drill` and `doctor`.

use std::time::Duration;

use tempfile::TempDir;

use crate::server::{Server, run, shortfuse};

#[tokio::test]
async fn a_changed_block_list_kills_live_links_and_the_audit_trail_shows_tampering() {
    let folder = TempDir::new().unwrap();
    let command = |arguments: &[&str]| run(shortfuse(folder.path()).args(arguments));
    std::fs::write(folder.path().join("list.txt"), "first.example\n").unwrap();
    let server = Server::start(folder.path(), &["--block-list", "list.txt"]);
    let (code, _, error) = command(&["create", "https://www.first.example/"]);
    assert!(code == 3 && error.contains("block-list lists the destination"), "{error}");
    assert_eq!(command(&["create", "https://second.example/kit", "--alias", "live"]).0, 0);

    std::fs::write(folder.path().join("list.txt"), "first.example\nsecond.example/kit\n").unwrap();
    let mail = folder.path().join(".shortfuse/mail");
    for _ in 0..600 {
        if mail.exists() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert_eq!(server.follow("live").await.0, 410);

    let (code, report, _) = command(&["audit", "verify"]);
    assert!(code == 0 && report.starts_with("Intact: 8 records and 8 locked copies"), "{report}");
    let copies = rusqlite::Connection::open(folder.path().join(".shortfuse/objects/.audit.db"));
    let forge = "UPDATE objects SET bytes = CAST('{}' AS BLOB) WHERE key = ?";
    let key = "audit/own_0000000000000dev/local/000000000001.json";
    assert_eq!(copies.unwrap().execute(forge, [key]), Ok(1));
    let (code, report, _) = command(&["audit", "verify"]);
    assert_eq!(
        (code, report.as_str()),
        (1, "FAULT own_0000000000000dev/local/000000000001: it differs from its locked copy\n")
    );
    assert_eq!(command(&["audit", "verify", "no-such-subject"]).0, 1);
}

#[test]
fn a_drill_fails_past_its_bound() {
    let folder = TempDir::new().unwrap();
    let _server = Server::start(folder.path(), &[]);
    let (code, _, error) = run(shortfuse(folder.path()).args(["drill", "--bound", "0"]));
    assert!(code == 1 && error.contains("past the bound of 0 s"), "{error}");
}

#[test]
fn the_doctor_passes_a_sound_service_and_names_what_is_wrong_with_another() {
    let folder = TempDir::new().unwrap();
    let server = Server::start(folder.path(), &[]);
    let (code, report, _) = run(shortfuse(folder.path()).arg("doctor"));
    assert!(code == 0 && report.ends_with("All 10 checks passed.\n"), "{report}");

    let doctor = run(shortfuse(folder.path())
        .arg("doctor")
        .env("SHORTFUSE_API_KEY", &server.manifest.keys.owner_key));
    assert!(doctor.0 == 1 && doctor.1.contains("FAIL  its case can be read"), "{doctor:?}");
}
