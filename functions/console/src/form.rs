//! What somebody typed, kept so that a form can be shown again with its problem beside the field.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::str::FromStr;

use askama::Template;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use shortfuse_core::Invalid;
use shortfuse_store::Cursor;
use shortfuse_web::{Kind, Problem};

use crate::page::{Failure, sentence};

#[derive(Default)]
pub struct Form {
    values: BTreeMap<String, String>,
    problem: Option<Problem>,
}

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        if request.headers().get("sec-fetch-site").is_some_and(|site| site != "same-origin") {
            return Err(
                Problem::new(Kind::Forbidden, "this form was sent from another site").into()
            );
        }
        let body = Bytes::from_request(request, state).await;
        Ok(Self::parse(
            &body
                .map_err(|_| Problem::new(Kind::BodyTooLarge, "the form holds more than 64 KiB"))?,
        ))
    }
}

impl Form {
    pub fn parse(bytes: &[u8]) -> Self {
        Self { values: serde_urlencoded::from_bytes(bytes).unwrap_or_default(), problem: None }
    }

    pub fn set(&mut self, name: impl ToString, value: Option<impl ToString>) {
        self.values.extend(value.map(|value| (name.to_string(), value.to_string())));
    }

    pub fn failed(self, problem: impl Into<Problem>) -> Self {
        Self { problem: Some(problem.into()), ..self }
    }

    pub fn status(&self) -> Option<StatusCode> {
        self.problem.as_ref().map(Problem::status)
    }

    pub fn get(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).trim().is_empty()
    }

    pub fn optional(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.get(name).trim().to_owned())
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name)
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect()
    }

    pub fn number<T: FromStr>(&self, name: &'static str) -> Result<Option<T>, Invalid> {
        self.optional(name)
            .map(|text| text.parse().map_err(|_| Invalid::new(name, "must be a whole number")))
            .transpose()
    }

    /// This query, for the next page of a list.
    pub fn next_page(&self, cursor: &Cursor) -> String {
        let mut values = self.values.clone();
        values.insert("cursor".to_owned(), cursor.token());
        format!("?{}", serde_urlencoded::to_string(values).unwrap_or_default())
    }

    /// Its fields, if this is the form that `action` sent; a page can have several.
    pub fn of(&self, action: &str) -> Fields<'_> {
        let is_sent = !self.has("action") || self.get("action").split(' ').next() == Some(action);
        Fields {
            form: is_sent.then_some(self),
            prefix: action.to_owned(),
            is_placed: Cell::new(false),
        }
    }
}

pub struct Fields<'a> {
    form: Option<&'a Form>,
    prefix: String,
    /// Whether a field has shown the problem.
    is_placed: Cell<bool>,
}

#[derive(Template)]
#[template(path = "field.html")]
pub struct Field {
    id: String,
    name: String,
    label: String,
    kind: &'static str,
    value: String,
    hint: &'static str,
    is_required: bool,
    choices: Vec<(String, String)>,
    error: Option<String>,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(text) = text %}<p class="notice danger" role="alert">{{ text }}</p>{% endif %}"#
)]
pub struct Alert {
    text: Option<String>,
}

impl askama::filters::HtmlSafe for Field {}
impl askama::filters::HtmlSafe for Alert {}

impl Fields<'_> {
    pub fn get(&self, name: &str) -> &str {
        self.form.map_or("", |form| form.get(name))
    }

    pub fn text(&self, name: impl AsRef<str>, label: impl ToString) -> Field {
        let (name, label) = (name.as_ref(), label.to_string());
        let problem = self.problem().filter(|problem| problem.field() == Some(name));
        self.is_placed.set(self.is_placed.get() || problem.is_some());
        let error = problem.map(|problem| {
            sentence(
                &problem
                    .detail()
                    .replacen(
                        &format!("`{name}`"),
                        "this",
                        usize::from(problem.detail().starts_with('`')),
                    )
                    .replacen("this: ", "", 1),
            )
        });
        let (id, value) = (format!("{}-{name}", self.prefix), self.get(name).to_owned());
        Field {
            id,
            name: name.to_owned(),
            label,
            kind: "text",
            value,
            hint: "",
            is_required: false,
            choices: Vec::new(),
            error,
        }
    }

    /// The problem, unless a field before this has shown it.
    pub fn alert(&self) -> Alert {
        Alert {
            text: self
                .problem()
                .filter(|_| !self.is_placed.replace(true))
                .map(|problem| sentence(problem.detail())),
        }
    }

    /// The problem, if it is with a group of fields.
    pub fn alert_for(&self, group: &str) -> Alert {
        if self.problem().and_then(Problem::field) == Some(group) {
            self.alert()
        } else {
            Alert { text: None }
        }
    }

    fn problem(&self) -> Option<&Problem> {
        self.form?.problem.as_ref()
    }
}

impl Field {
    /// An input's type, or `textarea`.
    pub fn kind(self, kind: &'static str) -> Self {
        Self { kind, value: if kind == "password" { String::new() } else { self.value }, ..self }
    }

    pub fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn or(self, value: impl ToString) -> Self {
        if self.value.is_empty() && self.error.is_none() {
            Self { value: value.to_string(), ..self }
        } else {
            self
        }
    }

    /// Each a value and its label.
    pub fn among<'a, A: ToString + 'a, B: ToString + 'a>(
        self,
        choices: impl IntoIterator<Item = &'a (A, B)>,
    ) -> Self {
        Self {
            choices: choices
                .into_iter()
                .map(|(value, label)| (value.to_string(), label.to_string()))
                .collect(),
            ..self
        }
    }

    /// Choices that are only offered.
    pub fn suggesting(self, values: &[&str]) -> Self {
        Self {
            kind: "suggest",
            choices: values.iter().map(|value| (value.to_string(), String::new())).collect(),
            ..self
        }
    }
}
