//! Sweeps for due work when the Scheduler says so, and does the jobs that SQS delivers.

use serde::Deserialize;
use shortfuse_runtime::Error;
use shortfuse_runtime::batch::{Batch, Failures, SqsMessage, each_message};
use shortfuse_service::Worker;

mod probe;

pub use probe::probe;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Event {
    Jobs(Batch<SqsMessage>),
    Scheduled { task: Task },
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    Sweep,
    Probe,
}

pub async fn handle(worker: &Worker, event: Event) -> Result<Failures, Error> {
    match event {
        Event::Jobs(batch) => Ok(each_message(batch.records, |job| worker.run(job)).await),
        // Its failure is a measurement, and not this function's.
        Event::Scheduled { task: Task::Probe } => {
            drop(probe(&worker.service.settings().short_url).await);
            Ok(Failures::default())
        }
        Event::Scheduled { task: Task::Sweep } => {
            Ok(worker.sweep().await.map(|()| Failures::default())?)
        }
    }
}
