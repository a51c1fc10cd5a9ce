//! Errors as RFC 9457 problems. Clients match on the last part of `type`, so names never change.

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use shortfuse_core::Invalid;
use shortfuse_core::alias::AliasError;
use shortfuse_core::edit::EditError;
use shortfuse_service::Error;
use utoipa::ToSchema;

pub const MEDIA_TYPE: &str = "application/problem+json";

macro_rules! kinds {
    ($($kind:ident = $status:literal $name:literal $title:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Kind { $($kind,)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The status, the name and the title.
            pub fn describe(self) -> (u16, &'static str, &'static str) {
                match self { $(Self::$kind => ($status, $name, $title),)* }
            }
        }
    };
}

kinds! {
    InvalidRequest = 400 "invalid-request" "The request is not valid",
    InvalidUrl = 400 "invalid-url" "The destination is not a valid URL",
    InvalidAlias = 400 "invalid-alias" "The alias is not valid",
    Unauthenticated = 401 "unauthenticated" "A valid key or token is needed",
    Forbidden = 403 "forbidden" "The caller may not do this",
    OwnerSuspended = 403 "owner-suspended" "The account is suspended",
    PlanLimit = 403 "plan-limit" "The owner's plan does not allow this",
    NotFound = 404 "not-found" "Not found",
    MethodNotAllowed = 405 "method-not-allowed" "The route does not take this method",
    AliasUnavailable = 409 "alias-unavailable" "The alias is not available",
    LinkBlocked = 409 "link-blocked" "The link is blocked",
    LinkDeleted = 409 "link-deleted" "The link is deleted",
    LinkPermanent = 409 "link-permanent" "The link is permanent",
    Conflict = 409 "conflict" "The request conflicts with the current state",
    PreconditionFailed = 412 "precondition-failed" "The link has changed",
    BodyTooLarge = 413 "body-too-large" "The body is too large",
    DestinationBlocked = 422 "destination-blocked" "Links to this destination are not allowed",
    IdempotencyKeyReused = 422 "idempotency-key-reused" "The idempotency key belongs to another request",
    RateLimited = 429 "rate-limited" "Too many requests",
    Unavailable = 503 "unavailable" "The service cannot answer just now",
}

/// An error, as in RFC 9457.
#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    /// Ends in the problem's name, which never changes.
    #[schema(example = "/problems/invalid-url")]
    r#type: String,
    title: &'static str,
    status: u16,
    /// The cause, for people.
    detail: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<FieldError>,
    #[serde(skip)]
    retry_after_seconds: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FieldError {
    /// A JSON pointer to the field, or to the query parameter of that name.
    #[schema(example = "/url")]
    pointer: String,
    detail: String,
}

impl Problem {
    pub fn new(kind: Kind, detail: impl ToString) -> Self {
        let (status, name, title) = kind.describe();
        let r#type = format!("/problems/{name}");
        Self {
            r#type,
            title,
            status,
            detail: detail.to_string(),
            errors: Vec::new(),
            retry_after_seconds: None,
        }
    }

    /// Names the field at fault, given as a pointer without its first slash.
    pub fn at(mut self, field: &str) -> Self {
        self.errors.push(FieldError { pointer: format!("/{field}"), detail: self.detail.clone() });
        self
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    pub fn title(&self) -> &str {
        self.title
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The field at fault, if one is.
    pub fn field(&self) -> Option<&str> {
        self.errors.first()?.pointer.strip_prefix('/')
    }

    pub fn retry_after_seconds(&self) -> Option<i64> {
        self.retry_after_seconds
    }

    pub fn retry_header(&self) -> Option<[(HeaderName, HeaderValue); 1]> {
        self.retry_after_seconds.map(|seconds| [(header::RETRY_AFTER, seconds.into())])
    }

    fn retry_after(self, seconds: i64) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        Self::new(Kind::InvalidRequest, &invalid).at(invalid.field)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let of = |kind| Self::new(kind, &error);
        match &error {
            Error::Invalid(invalid) | Error::Edit(EditError::Invalid(invalid)) => {
                invalid.clone().into()
            }
            Error::InField(field, inner) => of(if matches!(**inner, Error::InvalidUrl(_)) {
                Kind::InvalidUrl
            } else {
                Kind::DestinationBlocked
            })
            .at(field),
            Error::InvalidUrl(_) => of(Kind::InvalidUrl).at("url"),
            Error::DestinationBlocked(_) => of(Kind::DestinationBlocked).at("url"),
            Error::Alias(
                AliasError::Character(_) | AliasError::Length(_) | AliasError::Unusable,
            ) => of(Kind::InvalidAlias).at("alias"),
            Error::Alias(AliasError::Reserved | AliasError::Offensive) | Error::AliasTaken => {
                of(Kind::AliasUnavailable).at("alias")
            }
            Error::Alias(AliasError::NeedsPaidPlan) => of(Kind::PlanLimit).at("alias"),
            Error::Edit(EditError::Blocked(_)) => of(Kind::LinkBlocked),
            Error::Edit(EditError::Deleted | EditError::PastRestoring) => of(Kind::LinkDeleted),
            Error::Edit(EditError::Permanent(field)) => of(Kind::LinkPermanent).at(field),
            Error::StaleRevision(_) => of(Kind::PreconditionFailed),
            Error::IdempotencyKeyReused => of(Kind::IdempotencyKeyReused),
            Error::Unauthenticated(_) => of(Kind::Unauthenticated),
            Error::Forbidden(_) => of(Kind::Forbidden),
            Error::Suspended(_) => of(Kind::OwnerSuspended),
            Error::NotFound(_) => of(Kind::NotFound),
            Error::Conflict(_) => of(Kind::Conflict),
            Error::RateLimited { retry_after_seconds, .. } => {
                of(Kind::RateLimited).retry_after(*retry_after_seconds)
            }
            Error::Contended => of(Kind::Unavailable).retry_after(1),
            Error::Unavailable(cause) => {
                tracing::error!(cause, "a dependency failed");
                let detail = "a service that this request needs did not answer; a write may or may not have happened, so retry it";
                Self::new(Kind::Unavailable, detail).retry_after(1)
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response =
            (self.status(), self.retry_header(), [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(&self))
                .into_response();
        if self.status() == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
