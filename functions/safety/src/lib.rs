//! Trust and safety: reports, cases, decisions, appeals and the audit trail.

mod appeals;
mod audit;
mod cases;
mod decisions;
mod form;
mod lists;
mod reviews;

use std::sync::Arc;

use axum::Extension;
use shortfuse_store::Objects;
use shortfuse_web::api::Routes;
use utoipa_axum::routes;

pub use form::pages;

/// `archive` holds the locked copies of the audit trail.
pub fn routes(archive: Arc<dyn Objects>) -> Routes {
    Routes::new()
        .routes(routes!(reviews::report))
        .routes(routes!(appeals::appeal, appeals::list_own_appeals))
        .routes(routes!(reviews::list_reports))
        .routes(routes!(reviews::list_appeals))
        .routes(routes!(reviews::resolve_reports))
        .routes(routes!(reviews::resolve_appeal))
        .routes(routes!(cases::get_case))
        .routes(routes!(decisions::decide, decisions::list_decisions))
        .routes(routes!(decisions::get_decision))
        .routes(routes!(decisions::lift))
        .routes(routes!(decisions::block_list))
        .routes(routes!(lists::allow, lists::allow_list))
        .routes(routes!(lists::disallow))
        .routes(routes!(lists::list_feeds))
        .routes(routes!(audit::audit_trail))
        .routes(routes!(audit::check_audit))
        .layer(Extension(archive))
}
