//! Sweeps for due work when the Scheduler says so, and does the jobs that SQS delivers.

use serde::Deserialize;
use shortfuse_runtime::{
    Error,
    batch::{Batch, Failures, SqsMessage, each_message},
};
use shortfuse_service::Worker;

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
}

pub async fn handle(worker: &Worker, event: Event) -> Result<Failures, Error> {
    match event {
        Event::Jobs(batch) => Ok(each_message(batch.records, |job| worker.run(job)).await),
        Event::Scheduled { task: Task::Sweep } => {
            Ok(worker.sweep().await.map(|()| Failures::default())?)
        }
    }
}
