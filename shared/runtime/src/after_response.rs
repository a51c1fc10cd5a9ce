//! Work that must not delay a response.
//!
//! Lambda freezes a process once its handler has answered, unless an extension is still busy. So an
//! internal extension does the work, and the freeze waits for it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::to_bytes;
use axum::http::{HeaderMap, HeaderValue, Request, request};
use lambda_runtime_api_client::PooledClient;
use lambda_runtime_api_client::body::Body;
use tokio::sync::Semaphore;

use crate::Error;

const IDENTIFIER: &str = "lambda-extension-identifier";

/// Call [`start`](Self::start) after each invocation, on every path: the extension waits for it.
pub struct AfterResponse(Arc<Semaphore>);

impl AfterResponse {
    pub async fn register<F>(work: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let answered = Arc::new(Semaphore::new(0));
        let signal = answered.clone();
        let extension = Extension::register().await.inspect_err(|error| {
            // Some emulators have no extensions, and they do not freeze either.
            tracing::warn!(%error, "no extension could be registered; late work may be frozen");
        });
        let extension = extension.ok();
        tokio::spawn(async move {
            let Err(error) = work_after_each_answer(extension, &signal, work).await;
            // Without the extension every invocation would hang, so let Lambda start afresh.
            tracing::error!(%error, "the extension ended");
            std::process::exit(1)
        });
        Self(answered)
    }

    pub fn start(&self) {
        self.0.add_permits(1);
    }
}

async fn work_after_each_answer<F: Future<Output = ()>>(
    extension: Option<Extension>,
    answered: &Semaphore,
    work: impl Fn() -> F,
) -> Result<Infallible, Error> {
    loop {
        if let Some(extension) = &extension {
            extension.next_invocation().await?;
        }
        answered.acquire().await?.forget();
        work().await;
    }
}

/// The two calls of Lambda's Extensions API that this needs. The crate `lambda-extension` would
/// link its servers for logs and telemetry into the redirect function too.
struct Extension {
    client: PooledClient,
    identifier: HeaderValue,
}

impl Extension {
    async fn register() -> Result<Self, Error> {
        let client = PooledClient::builder().build();
        let request = Request::post("/2020-01-01/extension/register")
            .header("lambda-extension-name", "after-response")
            .header("content-type", "application/json");
        let mut headers = call(&client, request, r#"{"events":["INVOKE"]}"#.into()).await?;
        let identifier = headers.remove(IDENTIFIER).ok_or("Lambda gave it no identifier")?;
        Ok(Self { client, identifier })
    }

    /// Asking for the next is what lets Lambda freeze the process.
    async fn next_invocation(&self) -> Result<(), Error> {
        let request =
            Request::get("/2020-01-01/extension/event/next").header(IDENTIFIER, &self.identifier);
        call(&self.client, request, Body::empty()).await.map(drop)
    }
}

async fn call(
    client: &PooledClient,
    request: request::Builder,
    body: Body,
) -> Result<HeaderMap, Error> {
    let (head, body) = client.call(request.body(body)?).await?.into_parts();
    // Lambda may send the head at once, and the body only when there is an event.
    to_bytes(axum::body::Body::new(body), usize::MAX).await?;
    if !head.status.is_success() {
        return Err(format!("Lambda answered {}", head.status).into());
    }
    Ok(head.headers)
}
