//! Schemas that list the values a field may take. The fields stay plain numbers and text, so that
//! the service can refuse a wrong one in its own words.
//!
//! Only requests list scopes and events: a generated client must be able to read those of a later release.

use shortfuse_core::access::Role;
use shortfuse_core::link::Redirect;
use shortfuse_core::webhook::EVENTS;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

macro_rules! choice {
    ($name:ident, $kind:ident, $values:expr) => {
        pub struct $name;

        impl ToSchema for $name {}

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                ObjectBuilder::new().schema_type(Type::$kind).enum_values(Some($values)).into()
            }
        }
    };
}

choice!(RedirectStatus, Integer, Redirect::ALL.map(u16::from));
choice!(KeyScope, String, Role::Admin.scopes().iter().map(|scope| scope.name()));
choice!(WebhookEvent, String, EVENTS);
