//! Shortfuse's rules. Nothing here knows AWS, HTTP or the system clock.

pub mod access;
pub mod account;
pub mod agent;
pub mod alias;
pub mod audit;
pub mod base62;
pub mod budget;
pub mod canonical;
pub mod cipher;
pub mod decision;
pub mod deny;
pub mod destination;
pub mod digest;
pub mod domain;
pub mod edit;
pub mod ids;
pub mod jobs;
pub mod limits;
pub mod link;
pub mod network;
pub mod password;
pub mod pattern;
pub mod reputation;
pub mod review;
pub mod routing;
pub mod schedule;
pub mod shorteners;
pub mod text;
pub mod token;
pub mod visit;
pub mod webhook;
pub mod world;

#[cfg(test)]
mod fixtures;

/// A field of a request that breaks a rule.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{field}` {reason}")]
pub struct Invalid {
    pub field: &'static str,
    /// Reads on from the field's name: "must be in the future".
    pub reason: String,
}

impl Invalid {
    pub fn new(field: &'static str, reason: impl Into<String>) -> Self {
        Self { field, reason: reason.into() }
    }
}
