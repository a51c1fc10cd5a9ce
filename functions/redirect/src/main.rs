use shortfuse_redirect::{ClickSource, Redirector};
use shortfuse_runtime::{AfterResponse, Error, Function, http};
use shortfuse_service::World;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let source = function
        .click_stream("SHORTFUSE_CLICK_STREAM")?
        .map_or(ClickSource::Edge, ClickSource::Origin);
    let redirector =
        Redirector::new(function.store.clone(), function.settings.clone(), World::real(), source);
    let router = &redirector.router();
    let errands = &AfterResponse::register(move || redirector.clone().run_errands()).await;
    // The event is read here and not by the runtime, so that a malformed one also reaches `start`.
    let answer = |event| async move {
        let answered = async { http::answer(router, serde_json::from_value(event)?).await }.await;
        errands.start();
        answered
    };
    function.run(answer).await
}
