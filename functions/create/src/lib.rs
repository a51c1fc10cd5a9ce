//! Creates links. Only this function and the console hold the code key and lease IDs.

mod batch;
mod link;

use std::sync::Arc;

use axum::Extension;
use shortfuse_service::Codes;
use shortfuse_web::api::Routes;
use utoipa_axum::routes;

pub fn routes(codes: Arc<Codes>) -> Routes {
    Routes::new()
        .routes(routes!(link::create_link))
        .routes(routes!(batch::create_links))
        .layer(Extension(codes))
}
