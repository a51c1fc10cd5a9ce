//! A stack in MiniStack, driven as the manual tells an engineer to.

use std::panic::AssertUnwindSafe;

use axum::Router;
use futures::FutureExt;
use serde_json::Value;
use shortfuse_tests::edge::Edge;
use shortfuse_tests::journey::Deployment;
use shortfuse_tests::process::{self, command};
use shortfuse_tests::transport::over_http;
use shortfuse_tests::{Client, repository};

const PRINT_COMPLAINTS: &str = "
logs = boto3.client('logs')
for group in logs.describe_log_groups()['logGroups']:
    for event in logs.filter_log_events(logGroupName=group['logGroupName'])['events']:
        if any(word in event['message'] for word in ('ERROR', 'WARN', 'rror')) and 'no extension' not in event['message']:
            print(event['message'][:600])
";

const PRINT_EDGE_FUNCTION: &str = "print(boto3.client('cloudfront').get_function(Name=argument, Stage='LIVE')['FunctionCode'].read().decode())";

const DELETE_STACK: &str = "
stacks = boto3.client('cloudformation')
stacks.delete_stack(StackName=argument)
stacks.get_waiter('stack_delete_complete').wait(StackName=argument, WaiterConfig={'Delay': 1})
";

pub struct Stack {
    endpoint: String,
    name: String,
    outputs: Vec<Value>,
}

impl Stack {
    pub async fn deploy(name: &str, parameters: &[&str]) -> Self {
        let mut stack =
            Self { endpoint: process::endpoint(), name: name.to_owned(), outputs: Vec::new() };
        // The emulator takes about 100 ms a call, has no real-time log or metric math, and cannot serve its distribution to the probe.
        let for_the_emulator = [
            "StoreTimeoutMs=5000",
            "ReputationTimeoutMs=5000",
            "ClickSource=origin",
            "Probe=false",
            "RatioAlarms=false",
        ];
        stack
            .run(
                "scripts/deploy",
                &[&[name, process::REGION], &for_the_emulator[..], parameters].concat(),
            )
            .await;
        stack.outputs =
            serde_json::from_str(&stack.sam(&["list", "stack-outputs", "--output", "json"]).await)
                .unwrap();
        stack
    }

    /// Not by `sam delete`, which cannot read the emulator's S3 URLs.
    pub async fn delete(self) {
        self.python(DELETE_STACK, &self.name).await;
    }

    pub async fn run(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
        process::output(command(program, &self.endpoint).args(arguments)).await
    }

    /// Visitors come through the deployed edge function's code, run here, to the origins that the stack names.
    pub async fn deployment(&self, admin_key: &str) -> Deployment {
        let secret = format!("{}/origin-secret", self.name);
        let secret = self.python("print(boto3.client('secretsmanager').get_secret_value(SecretId=argument)['SecretString'])", &secret).await;
        let code =
            self.python(PRINT_EDGE_FUNCTION, &format!("{}-{}", self.name, process::REGION)).await;
        let (redirect, pages) = self.origins();
        Deployment {
            admin: Client::new(self.api("ApiUrl")).with_token(admin_key),
            visitor: Client::new(Edge { code, ..Edge::new(&[]) }.before(
                redirect,
                pages,
                secret.trim().to_owned(),
            )),
            edge_seconds: 0,
        }
    }

    /// The function URL wants CloudFront's signature, so the same function is reached through the pages' API.
    pub fn origins(&self) -> (Router, Router) {
        let origins = self.output("Origins");
        let (url, pages) = origins.split_once(',').unwrap();
        assert!(url.contains(".lambda-url."), "{url}");
        let pages = over_http(
            &self.endpoint,
            Some(format!("{}.execute-api.localhost:4566", pages.split('.').next().unwrap())),
        );
        (pages.clone(), pages)
    }

    pub fn output(&self, key: &str) -> String {
        let output = self
            .outputs
            .iter()
            .find(|output| output["OutputKey"] == key)
            .unwrap_or_else(|| panic!("no output {key}"));
        output["OutputValue"].as_str().unwrap().to_owned()
    }

    /// The HTTP API whose URL is in this output.
    pub fn api(&self, key: &str) -> Router {
        over_http(&self.endpoint, Some(self.output(key).split_once("://").unwrap().1.to_owned()))
    }

    pub async fn admin_key(&self) -> String {
        let reply = self.invoke("ManageFunction", "issue-admin-key").await;
        reply["key"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned()
    }

    /// Invokes a function with one of the sample events.
    pub async fn invoke(&self, function: &str, event: &str) -> Value {
        serde_json::from_str(
            &self
                .sam(&[
                    "remote",
                    "invoke",
                    function,
                    "--event-file",
                    &format!("events/{event}.json"),
                ])
                .await,
        )
        .unwrap()
    }

    /// Runs a few lines of boto3, for the services that the product has no client for.
    pub async fn python(&self, script: &str, argument: &str) -> String {
        let script = format!("import boto3, json, sys\nargument = sys.argv[1]\n{script}");
        process::output(
            command(repository(".tools/ministack/bin/python"), &self.endpoint)
                .args(["-c", &script, argument]),
        )
        .await
    }

    /// Runs `test`, and shows what the functions complained of if it fails.
    pub async fn explaining(&self, test: impl Future<Output = ()>) {
        if let Err(panic) = AssertUnwindSafe(test).catch_unwind().await {
            eprintln!("{}", self.complaints().await);
            std::panic::resume_unwind(panic);
        }
    }

    /// The functions' warnings and errors.
    pub async fn complaints(&self) -> String {
        self.python(PRINT_COMPLAINTS, "").await
    }

    pub async fn emails(&self) -> String {
        shortfuse_tests::Client::new(over_http(&self.endpoint, None))
            .get("/_ministack/ses/messages")
            .await
            .text
    }

    async fn sam(&self, arguments: &[&str]) -> String {
        process::output(
            command("sam", &self.endpoint).args(arguments).args(["--stack-name", &self.name]),
        )
        .await
    }
}
