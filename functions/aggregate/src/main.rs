//! The `aggregate` function on Lambda. Its work is in the library, so that tests can run that
//! without AWS.

use shortfuse_aggregate::{Aggregator, Queues};
use shortfuse_runtime::{Error, Function};
use shortfuse_service::World;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const JOBS: &str = "SHORTFUSE_JOBS_QUEUE";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let archive = function.bucket("SHORTFUSE_CLICKS_BUCKET")?;
    let secret = function.secret("SHORTFUSE_VISITOR_KEY_SECRET")?;
    let mut aggregator = Aggregator::new(function.store.clone(), World::real(), archive, secret);
    // Under the settings of version 0.1.0, which names no queues, it only counts.
    if function.env.optional::<String>(JOBS)?.is_some() {
        aggregator = aggregator.with_queues(Queues {
            jobs: function.queue(JOBS)?,
            webhooks: function.queue("SHORTFUSE_WEBHOOKS_QUEUE")?,
            min_bucket: function.settings.min_bucket,
        });
    }
    function.run(|event| aggregator.handle(event)).await
}
