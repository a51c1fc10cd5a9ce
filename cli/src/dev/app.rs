//! The functions' own routers, mounted side by side.

use std::sync::Arc;

use axum::Router;
use shortfuse_redirect::Redirector;
use shortfuse_service::{Codes, Service, Settings, World};
use shortfuse_store::{Secret, Store};
use shortfuse_web::api::{self, Routes};

pub struct App {
    pub service: Arc<Service>,
    pub codes: Arc<Codes>,
    pub api: Router,
    pub short: Router,
}

impl App {
    pub fn new(store: Store, settings: Settings, world: World, code_key: Arc<dyn Secret>) -> Self {
        let service = Arc::new(Service::new(store.clone(), settings.clone(), world.clone()));
        let codes = Arc::new(Codes::new(store.clone(), code_key));
        Self {
            api: api::router(all_routes(&codes), service.clone()),
            short: Redirector::new(store, settings, world).router(),
            service,
            codes,
        }
    }

    /// Each API function's name and routes.
    pub fn routes_by_function(codes: &Arc<Codes>) -> Vec<(&'static str, Routes)> {
        vec![
            ("create", shortfuse_create::routes(codes.clone())),
            ("manage", shortfuse_manage::routes()),
        ]
    }

    pub fn openapi(&self) -> utoipa::openapi::OpenApi {
        api::document(all_routes(&self.codes))
    }
}

fn all_routes(codes: &Arc<Codes>) -> Routes {
    App::routes_by_function(codes)
        .into_iter()
        .fold(Routes::new(), |all, (_, routes)| all.merge(routes))
}
