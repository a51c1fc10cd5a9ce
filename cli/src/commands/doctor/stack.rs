//! Reads a stack through the AWS CLI, which already knows the engineer's profiles and sign-in.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use shortfuse_core::budget::LONGEST_EDGE_SECONDS;
use shortfuse_store::Table;
use tokio::process::Command;

use super::Findings;

/// Lambda takes ten requests a second for each unit of concurrency.
const REQUESTS_PER_CONCURRENCY: u64 = 10;
/// What the background functions may take beside redirects.
const OTHER_CONCURRENCY: u64 = 60;
const CLICKS_PER_SHARD: u64 = 1000;

struct Stack {
    region: Option<String>,
    description: Value,
}

pub(super) async fn check(
    name: &str,
    region: Option<String>,
    peak: u64,
    findings: &mut Findings,
) -> Result<()> {
    let mut stack = Stack { region, description: Value::Null };
    stack.description =
        stack.aws("cloudformation describe-stacks --stack-name", name).await?["Stacks"][0].take();
    let prefix =
        Some(stack.parameter("TablePrefix")).filter(|prefix| !prefix.is_empty()).unwrap_or(name);
    let is_base = stack.parameter("BaseRegion").is_empty();
    for table in Table::ALL.iter().filter(|table| is_base || **table != Table::Clicks) {
        let name = format!("{prefix}-{}", table.suffix());
        let what =
            if table.is_lasting() { "expires items and is backed up" } else { "expires items" };
        findings.note(&format!("{name} {what}"), stack.table(&name, *table).await);
    }
    findings.note("the function URL takes only signed requests", stack.function_url().await);
    findings.note(
        &format!("Lambda's quota allows {peak} redirects a second"),
        stack.concurrency(peak).await,
    );
    findings.note("no alarm is firing", stack.alarms(name).await);
    if is_base {
        findings.note("the distribution keeps to the takedown budget", stack.distribution().await);
        let shards = stack.parameter("ClickShards").parse().unwrap_or(0);
        let needed = peak.div_ceil(CLICKS_PER_SHARD);
        let enough = (shards >= needed)
            .then_some(())
            .with_context(|| format!("set ClickShards to {needed} or more"));
        findings.note(&format!("the stream takes {peak} clicks a second"), enough);
    }
    Ok(())
}

impl Stack {
    async fn table(&self, name: &str, table: Table) -> Result<()> {
        let expiry = self.aws("dynamodb describe-time-to-live --table-name", name).await?;
        ensure!(
            expiry["TimeToLiveDescription"]["TimeToLiveStatus"] == "ENABLED",
            "time to live is off"
        );
        if table.is_lasting() {
            let backups =
                self.aws("dynamodb describe-continuous-backups --table-name", name).await?;
            let status = &backups["ContinuousBackupsDescription"]["PointInTimeRecoveryDescription"]
                ["PointInTimeRecoveryStatus"];
            ensure!(status == "ENABLED", "point-in-time recovery is off");
        }
        Ok(())
    }

    async fn function_url(&self) -> Result<()> {
        let urls = self
            .aws(
                "lambda list-function-url-configs --function-name",
                self.output("RedirectFunctionName"),
            )
            .await?;
        let kinds: Vec<_> = list(&urls["FunctionUrlConfigs"]).map(|url| &url["AuthType"]).collect();
        ensure!(kinds == ["AWS_IAM"], "its URLs' authentication is {}", serde_json::json!(kinds));
        Ok(())
    }

    async fn concurrency(&self, peak: u64) -> Result<()> {
        let settings = self.aws("lambda", "get-account-settings").await?;
        let free = settings["AccountLimit"]["UnreservedConcurrentExecutions"].as_u64().unwrap_or(0);
        let needed = peak.div_ceil(REQUESTS_PER_CONCURRENCY) + OTHER_CONCURRENCY;
        ensure!(
            free >= needed,
            "with no edge hits that takes a concurrency of {needed}, and {free} is unreserved: ask Service Quotas for more"
        );
        Ok(())
    }

    async fn alarms(&self, stack: &str) -> Result<()> {
        let alarms = self
            .aws(
                "cloudwatch describe-alarms --state-value ALARM --alarm-name-prefix",
                &format!("{stack}-"),
            )
            .await?;
        let firing: Vec<_> =
            list(&alarms["MetricAlarms"]).filter_map(|alarm| alarm["AlarmName"].as_str()).collect();
        ensure!(firing.is_empty(), "{}", firing.join(", "));
        Ok(())
    }

    async fn distribution(&self) -> Result<()> {
        let config = &self
            .aws("cloudfront get-distribution-config --id", self.output("DistributionId"))
            .await?["DistributionConfig"];
        let behaviour = &config["DefaultCacheBehavior"];
        let policy = self
            .aws(
                "cloudfront get-cache-policy --id",
                behaviour["CachePolicyId"].as_str().unwrap_or_default(),
            )
            .await?;
        let policy = &policy["CachePolicy"]["CachePolicyConfig"];
        let (least, most) = (&policy["MinTTL"], &policy["MaxTTL"]);
        ensure!(
            least == 0 && most.as_u64().is_some_and(|most| most <= LONGEST_EDGE_SECONDS.into()),
            "it caches for {least} to {most} s"
        );
        for status in [404, 500, 502, 503, 504] {
            let is_uncached =
                |rule: &Value| rule["ErrorCode"] == status && rule["ErrorCachingMinTTL"] == 0;
            ensure!(
                list(&config["CustomErrorResponses"]["Items"]).any(is_uncached),
                "it caches a {status} for longer than the origin says"
            );
        }
        ensure!(
            behaviour["FunctionAssociations"]["Quantity"] == 2,
            "the edge function is not attached to both events"
        );
        ensure!(
            config["Logging"]["Enabled"] != true,
            "its access logs keep visitors' full addresses"
        );
        let logs_clicks =
            behaviour["RealtimeLogConfigArn"].as_str().is_some_and(|arn| !arn.is_empty());
        ensure!(
            logs_clicks == (self.parameter("ClickSource") == "edge"),
            "its real-time log does not match ClickSource"
        );
        Ok(())
    }

    fn parameter(&self, name: &str) -> &str {
        self.field("Parameter", name)
    }

    fn output(&self, name: &str) -> &str {
        self.field("Output", name)
    }

    fn field(&self, kind: &str, name: &str) -> &str {
        let found = list(&self.description[format!("{kind}s")])
            .find(|one| one[format!("{kind}Key")] == name);
        found.and_then(|one| one[format!("{kind}Value")].as_str()).unwrap_or_default()
    }

    async fn aws(&self, words: &str, last: &str) -> Result<Value> {
        let mut command = Command::new("aws");
        command
            .args(words.split(' '))
            .args([last, "--output", "json"])
            .args(self.region.iter().flat_map(|region| ["--region", region]));
        let output = command.output().await.context("cannot run `aws`: install the AWS CLI")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
