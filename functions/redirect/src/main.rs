use std::time::Duration;

use shortfuse_redirect::{ClickSource, Redirector};
use shortfuse_runtime::{AfterResponse, Error, Function, http};
use shortfuse_service::World;

/// An errand may be lost, and must not hold up a visitor for longer.
const ERRANDS_WITHIN: Duration = Duration::from_millis(100);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let stream = function.click_stream("SHORTFUSE_CLICK_STREAM")?;
    let source = stream.clone().map_or(ClickSource::Edge, ClickSource::Origin);
    let redirector =
        Redirector::new(function.store.clone(), function.settings.clone(), World::real(), source);
    let router = &redirector.router();
    if stream.is_none() {
        // Without clicks to send, errands are rare, and an extension would cost every visit a round trip.
        let answer = async |event| {
            let answered = http::answer(router, event).await;
            if redirector.has_errands() {
                drop(
                    tokio::time::timeout(
                        ERRANDS_WITHIN,
                        Box::pin(redirector.clone().run_errands()),
                    )
                    .await,
                );
            }
            answered
        };
        return function.run(answer).await;
    }
    let errands = &AfterResponse::register(move || redirector.clone().run_errands()).await;
    // The event is read here and not by the runtime, so that a malformed one also reaches `start`.
    let answer = |event| async move {
        let answered = async { http::answer(router, serde_json::from_value(event)?).await }.await;
        errands.start();
        answered
    };
    function.run(answer).await
}
