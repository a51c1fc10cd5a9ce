use shortfuse_redirect::Redirector;
use shortfuse_runtime::{Error, Function, http};
use shortfuse_service::World;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let router =
        Redirector::new(function.store.clone(), function.settings.clone(), World::real()).router();
    function.run(|event| http::answer(&router, event)).await
}
