//! The short domain.
//!
//! A response redirects only if what it rests on was read, consistently, at most five seconds
//! earlier. Lambda freezes a process between requests, so no timer can keep that true: it is checked
//! on the wall clock, as the last step before each answer.

mod cache;
mod flight;
mod render;
mod routes;
mod visit;

use std::sync::Arc;

use axum::Router;
use shortfuse_service::{Settings, World};
use shortfuse_store::Store;

pub struct Redirector {
    store: Store,
    settings: Settings,
    world: World,
    links: cache::LinkCache,
}

impl Redirector {
    pub fn new(store: Store, settings: Settings, world: World) -> Arc<Self> {
        Arc::new(Self { store, settings, world, links: cache::LinkCache::new() })
    }

    pub fn router(self: &Arc<Self>) -> Router {
        routes::router(self.clone())
    }

    fn now(&self) -> jiff::Timestamp {
        self.world.clock.now()
    }
}
