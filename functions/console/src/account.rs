//! A workspace's keys, members and webhooks.

use askama::Template;
use shortfuse_core::access::{Role, Scope};
use shortfuse_core::account::{ApiKey, Member, Owner};
use shortfuse_core::webhook::Webhook;
use shortfuse_core::world::{after, days};
use shortfuse_service::{Error, NewKey, NewMember, Result};
use shortfuse_store::{LastDelivery, PageRequest};

use crate::form::Form;
use crate::page::{Answer, go_to, time};
use crate::session::{Posted, Session};

const ROLES: [(&str, &str); 3] = [("owner", "Owner"), ("analyst", "Analyst"), ("admin", "Admin")];
const LIFETIMES: [(&str, &str); 4] =
    [("", "Never"), ("30", "In 30 days"), ("90", "In 90 days"), ("365", "In a year")];

#[derive(Template)]
#[template(path = "account.html")]
struct Account<'a> {
    s: &'a Session,
    form: &'a Form,
    owner: Owner,
    keys: Vec<ApiKey>,
    members: Vec<Member>,
    webhooks: Vec<(Webhook, Option<LastDelivery>)>,
    roles: &'a [(&'a str, &'a str)],
    /// What was just made, and its secret.
    secret: Option<(&'a str, String)>,
}

/// An admin can open another's with `?owner=`.
fn whose(s: &Session) -> String {
    s.query.optional("owner").unwrap_or_else(|| "me".to_owned())
}

pub async fn show(s: Session) -> Answer {
    account(&s, &Form::default(), None).await
}

async fn account(s: &Session, form: &Form, secret: Option<(&str, String)>) -> Answer {
    let (service, caller, id, page) = (&s.service, &s.caller, whose(s), PageRequest::first(1000));
    let (owner, keys, members, webhooks) = futures::try_join!(
        service.owner(caller, &id),
        service.keys(caller, &id, &page),
        service.members(caller, &id, &page),
        service.webhooks(caller, &id)
    )?;
    let roles = &ROLES[..if caller.has(Scope::Admin) { 3 } else { 1 }];
    s.form_page(
        "account",
        "Keys and webhooks",
        form,
        &Account {
            s,
            form,
            owner,
            keys: keys.items,
            members: members.items,
            webhooks,
            roles,
            secret,
        },
    )
}

pub async fn act(Posted(s, form): Posted) -> Answer {
    match Box::pin(carry_out(&s, &form)).await {
        Ok(None) => go_to(format_args!("account?done=saved&owner={}", whose(&s))),
        Ok(secret) => account(&s, &Form::default(), secret).await,
        Err(error) => account(&s, &form.failed(error), None).await,
    }
}

async fn carry_out(s: &Session, form: &Form) -> Result<Option<(&'static str, String)>> {
    let (service, caller, owner, id) = (&s.service, &s.caller, &whose(s), form.get("id"));
    let role = match form.get("role") {
        "admin" => Role::Admin,
        "analyst" => Role::Analyst,
        _ => Role::Owner,
    };
    match form.get("action") {
        "key" => {
            let expires_at =
                form.number::<u16>("days")?.map(|count| after(s.now, days(count.into())));
            let new = NewKey {
                name: form.optional("name"),
                role,
                scopes: Some(form.list("scopes")).filter(|scopes| !scopes.is_empty()),
                expires_at,
            };
            Ok(Some(("key", service.create_key(caller, owner, new).await?.token.reveal())))
        }
        "webhook" => Ok(Some((
            "webhook's secret",
            service
                .create_webhook(caller, owner, form.get("url"), form.list("events"))
                .await?
                .secret,
        ))),
        "member" => service
            .add_member(
                caller,
                owner,
                NewMember { issuer: None, subject: form.get("subject").to_owned(), role },
            )
            .await
            .map(|_| None),
        "remove key" => service.revoke_key(caller, owner, id).await.map(|()| None),
        "remove webhook" => service.delete_webhook(caller, owner, id).await.map(|()| None),
        "remove member" => service.remove_member(caller, owner, id).await.map(|()| None),
        _ => Err(Error::NotFound("action")),
    }
}
