//! Owners and domains.

use askama::Template;
use axum::extract::Path;
use shortfuse_core::access::Scope;
use shortfuse_core::account::{Owner, Plan};
use shortfuse_core::decision::Decision;
use shortfuse_core::domain::Domain;
use shortfuse_service::{DomainPatch, NewOwner, OwnerPatch};
use shortfuse_store::Page;

use crate::form::Form;
use crate::page::{Answer, go_to, time};
use crate::session::{Posted, Session};

const PLANS: [(&str, &str); 2] = [("free", "Free"), ("paid", "Paid")];

#[derive(Template)]
#[template(path = "owners.html")]
struct Owners<'a> {
    s: &'a Session,
    form: &'a Form,
    owners: Page<Owner>,
}

#[derive(Template)]
#[template(path = "owner.html")]
struct OneOwner<'a> {
    s: &'a Session,
    form: &'a Form,
    owner: &'a Owner,
    suspension: Option<Decision>,
}

#[derive(Template)]
#[template(path = "domains.html")]
struct Domains<'a> {
    s: &'a Session,
    form: &'a Form,
    domains: Vec<Domain>,
    editing: Option<Domain>,
}

fn plan(form: &Form) -> Plan {
    if form.get("plan") == "paid" { Plan::Paid } else { Plan::Free }
}

pub async fn owners(s: Session) -> Answer {
    owners_page(&s, &Form::parse(b"verified=on")).await
}

async fn owners_page(s: &Session, form: &Form) -> Answer {
    s.form_page(
        "owners",
        "Owners",
        form,
        &Owners { s, form, owners: s.service.owners(&s.caller, &s.paging()?).await? },
    )
}

pub async fn create_owner(Posted(s, form): Posted) -> Answer {
    let new = NewOwner {
        name: form.get("name").to_owned(),
        plan: plan(&form),
        verified: form.has("verified"),
        email: form.optional("email"),
    };
    match s.service.create_owner(&s.caller, new).await {
        Ok(owner) => go_to(format_args!("owners/{}?done=saved", owner.id)),
        Err(error) => owners_page(&s, &form.failed(error)).await,
    }
}

pub async fn owner(s: Session, Path(id): Path<String>) -> Answer {
    owner_page(&s, None, &id).await
}

async fn owner_page(s: &Session, typed: Option<Form>, id: &str) -> Answer {
    s.require(Scope::Admin)?;
    let owner = s.service.owner(&s.caller, id).await?;
    let form = typed.unwrap_or_else(|| {
        let mut form = Form::default();
        form.set("name", Some(&owner.name));
        form.set("email", owner.email.as_ref());
        form.set("plan", (owner.plan == Plan::Paid).then_some("paid"));
        form.set("verified", owner.verified.then_some("on"));
        form.set("auto_suspend", owner.auto_suspend.then_some("on"));
        form.set("writes_per_minute", owner.writes_per_minute);
        form.set("trusted_hosts", Some(owner.trusted_hosts.join(", ")));
        form
    });
    let suspension = s.service.suspension(&owner.id).await?;
    s.form_page(
        "owners",
        &owner.name,
        &form,
        &OneOwner { s, form: &form, owner: &owner, suspension },
    )
}

pub async fn edit_owner(Path(id): Path<String>, Posted(s, form): Posted) -> Answer {
    let saved = async {
        let patch = OwnerPatch {
            name: Some(form.get("name").to_owned()),
            plan: Some(plan(&form)),
            verified: Some(form.has("verified")),
            email: Some(form.optional("email")),
            writes_per_minute: Some(form.number("writes_per_minute")?),
            trusted_hosts: Some(form.list("trusted_hosts")),
            auto_suspend: Some(form.has("auto_suspend")),
        };
        s.service.update_owner(&s.caller, &id, patch).await
    };
    match saved.await {
        Ok(owner) => go_to(format_args!("owners/{}?done=saved", owner.id)),
        Err(error) => owner_page(&s, Some(form.failed(error)), &id).await,
    }
}

pub async fn domains(s: Session) -> Answer {
    domains_page(&s, None).await
}

async fn domains_page(s: &Session, typed: Option<Form>) -> Answer {
    s.require(Scope::Admin)?;
    let domains = s.service.list_domains(&s.caller).await?;
    let editing = domains.iter().find(|domain| domain.id.as_str() == s.query.get("edit")).cloned();
    let mut stored = Form::default();
    if let Some(domain) = &editing {
        stored.set("host", domain.host.as_ref());
        stored.set(
            "owners",
            Some(domain.owners.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
        );
        stored.set("root_url", domain.root_url.as_ref());
        stored.set("not_found_url", domain.not_found_url.as_ref());
    }
    let form = &typed.unwrap_or(stored);
    s.form_page("domains", "Domains", form, &Domains { s, form, domains, editing })
}

pub async fn save_domain(Posted(s, form): Posted) -> Answer {
    let editing = s.query.optional("edit");
    let patch = DomainPatch {
        host: form.optional("host"),
        owners: (editing.as_deref() != Some("default")).then(|| form.list("owners")),
        root_url: Some(form.optional("root_url")),
        not_found_url: Some(form.optional("not_found_url")),
        files: form
            .optional("files")
            .map(|path| (path, form.optional("text")))
            .into_iter()
            .collect(),
    };
    let saved = match editing {
        Some(id) => Box::pin(s.service.update_domain(&s.caller, &id, patch)).await,
        None => {
            Box::pin(s.service.create_domain(&s.caller, None, form.has("ignore_case"), patch)).await
        }
    };
    match saved {
        Ok(_) => go_to("domains?done=saved"),
        Err(error) => domains_page(&s, Some(form.failed(error))).await,
    }
}
