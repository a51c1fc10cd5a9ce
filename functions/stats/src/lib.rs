//! Click statistics for a link, an owner or a campaign.

mod csv;
mod handlers;
mod view;

use shortfuse_web::api::Routes;
use utoipa_axum::routes;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(handlers::link_stats)).routes(routes!(handlers::owner_stats))
}
