use shortfuse_runtime::{Error, Function, http};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let router = shortfuse_web::api::router(shortfuse_stats::routes(), function.service());
    function.run(|event| http::answer(&router, event)).await
}
