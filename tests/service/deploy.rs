//! The order of `scripts/deploy`, with stand-ins for `sam` and `aws`: no emulator makes replicas.

use std::os::unix::fs::PermissionsExt;

use shortfuse_tests::{process, repository};

const SAM: &str = "#!/bin/sh\necho \"sam $3 $*\" | sed 's/ deploy.*overrides//' >>\"$CALLS\"\n";
const AWS: &str = r#"#!/bin/sh
case "$*" in
  "cloudformation deploy"*) echo "edge $*" | sed 's/ cloudformation.*overrides//' >>"$CALLS" ;;
  *ShortUrl*) echo https://go.example ;;
  *TablePrefix* | *AlarmEmail*) ;;
  *) echo "from-$4" ;;
esac
"#;

async fn calls(arguments: &str) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, script) in [("sam", SAM), ("aws", AWS)] {
        std::fs::write(folder.path().join(name), script).unwrap();
        std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let mut deploy = process::command(repository("scripts/deploy"), "http://127.0.0.1:1");
    deploy
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()))
        .env("CALLS", folder.path().join("calls"));
    let output = deploy.args(arguments.split(' ')).output().await.unwrap();
    let calls = std::fs::read_to_string(folder.path().join("calls"))
        .ok()
        .filter(|_| output.status.success());
    let calls = calls.ok_or_else(|| String::from_utf8(output.stderr).unwrap())?;
    Ok(calls.replace('"', "").lines().map(str::to_owned).collect())
}

#[track_caller]
fn assert_calls(calls: &[String], expected: &[&str]) {
    assert_eq!(calls.len(), expected.len(), "{calls:#?}");
    for (call, words) in calls.iter().zip(expected) {
        assert!(
            words.split(' ').all(|word| call.split(' ').any(|had| had == word)),
            "{call}\nlacks some of: {words}"
        );
    }
}

#[tokio::test]
async fn the_certificate_and_tables_come_first_and_the_edge_last() {
    let all = calls("s eu-west-1 us-west-2 ap-south-1 ShortDomain=go.example HostedZoneId=Z1")
        .await
        .unwrap();
    assert_calls(
        &all,
        &[
            "edge ShortDomain=go.example HostedZoneId=Z1",
            "sam eu-west-1 SecondRegion=us-west-2 ThirdRegion=ap-south-1 CertificateArn=from-us-east-1",
            "sam us-west-2 BaseRegion=eu-west-1 AuditStreamArn=from-us-west-2 DistributionId=from-eu-west-1",
            "sam ap-south-1 BaseRegion=eu-west-1 AuditStreamArn=from-ap-south-1 ShortDomain=go.example",
            "sam eu-west-1 SecondOrigins=from-us-west-2 ThirdOrigins=from-ap-south-1",
            "edge DistributionId=from-eu-west-1",
        ],
    );

    let without_base = calls("--lost us-east-1 s us-east-1 eu-west-1").await.unwrap();
    assert_calls(&without_base, &["sam eu-west-1 LostRegion=us-east-1"]);
    let without_second = calls("--lost eu-west-1 s us-east-1 eu-west-1").await.unwrap();
    assert_calls(&without_second, &["sam us-east-1 LostRegion=eu-west-1"]);

    for (arguments, cause) in [
        ("s", "one to three"),
        ("s us-east-1 us-east-1", "named once"),
        ("--lost us-east-1 s us-east-1", "one of several"),
    ] {
        assert!(calls(arguments).await.unwrap_err().contains(cause), "{arguments}");
    }
}
