//! JSON logs and CloudWatch metrics, both as lines on standard output.

use metrics_cloudwatch_embedded::{Builder, Collector};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::{Env, Error};

pub struct Metrics(&'static Collector);

impl Metrics {
    pub fn flush(&self) {
        if let Err(error) = self.0.flush(std::io::stdout()) {
            tracing::warn!(%error, "could not write metrics");
        }
    }
}

pub fn start(env: &Env, deployment: &str) -> Result<Metrics, Error> {
    // The level is ours alone: libraries' debug lines would log whole events, with addresses and
    // keys.
    let level = env.optional("SHORTFUSE_LOG")?.unwrap_or(Level::INFO);
    let targets = Targets::new().with_default(Level::WARN).with_target("shortfuse", level);
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry().with(json).with(targets).try_init()?;

    let collector = Builder::new()
        .cloudwatch_namespace("Shortfuse")
        .with_dimension("Deployment", deployment.to_owned());
    Ok(Metrics(collector.init()?))
}
