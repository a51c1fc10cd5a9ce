//! The whole service in one process, on an in-memory DynamoDB. These need nothing but Rust.

mod accounts;
mod codes;
mod contract;
mod create;
mod dedupe;
mod edit;
mod events;
mod failures;
mod idempotency;
mod oidc;
mod rate_limits;
mod redirect;
mod stored;
mod template;

const URL: &str = "https://shop.example/sale";
