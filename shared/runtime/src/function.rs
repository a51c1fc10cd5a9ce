//! A function's start, and its loop over events.

use std::sync::Arc;

use aws_config::{Region, SdkConfig};
use lambda_runtime::{LambdaEvent, Runtime, service_fn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shortfuse_service::{Service, Settings, World};
use shortfuse_store::Store;
use tracing::Instrument;

use crate::{Env, Error};

mod adapters;
mod aws;
mod telemetry;

pub use aws::config as sdk_config;

/// What a function's `main` builds once, before its first event.
pub struct Function {
    pub env: Env,
    pub aws: SdkConfig,
    pub settings: Settings,
    pub store: Store,
    metrics: telemetry::Metrics,
}

impl Function {
    pub async fn start() -> Result<Self, Error> {
        let env = Env::of_process();
        let table_prefix: String = env.required("SHORTFUSE_TABLE_PREFIX")?;
        let metrics = telemetry::start(&env, &table_prefix)?;
        let region: String = env.required("AWS_REGION")?;
        let aws = aws::config(&env, &region)?;
        let (regions, lost) = env.regions(&region)?;
        let own = aws_sdk_dynamodb::Client::new(&aws);
        let client = |name: &String| {
            if *name == region {
                return own.clone();
            }
            let config =
                aws_sdk_dynamodb::config::Builder::from(&aws).region(Region::new(name.clone()));
            aws_sdk_dynamodb::Client::from_conf(config.build())
        };
        let regions = regions.iter().map(|name| (name.clone(), client(name))).collect();
        let store = Store::new(own, &table_prefix, &region).among(regions, lost);
        Ok(Self { settings: env.settings()?, env, aws, store, metrics })
    }

    pub fn service(&self) -> Arc<Service> {
        Arc::new(Service::new(self.store.clone(), self.settings.clone(), World::real()))
    }

    /// Handles events until Lambda ends the process.
    pub async fn run<E, R, F>(&self, handle: impl Fn(E) -> F) -> Result<(), Error>
    where
        E: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, Error>>,
    {
        Runtime::new(service_fn(|event: LambdaEvent<E>| {
            let span = tracing::error_span!("invocation", request_id = event.context.request_id);
            // Boxed: the SDK's futures nest deeper than the compiler will lay out in one piece.
            let handled = Box::pin(handle(event.payload).instrument(span));
            async {
                let result = handled.await;
                self.metrics.flush();
                result
            }
        }))
        .run()
        .await
    }
}
