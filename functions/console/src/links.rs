//! An owner's links.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use qrcode::QrCode;
use qrcode::render::svg;
use shortfuse_core::access::Scope;
use shortfuse_core::edit::{Edit, Patch};
use shortfuse_core::link::{LinkState, Options};
use shortfuse_core::review::Review;
use shortfuse_service::Error;
use shortfuse_service::links::{Filter, NewLink};
use shortfuse_store::Page;

use crate::form::Form;
use crate::page::{Answer, STATUSES, go_to, time};
use crate::session::{Posted, Session, link_key};
use crate::stats::Figures;
use crate::{Console, link_form};

const REDIRECTS: [(&str, &str); 4] = [
    ("302", "302, can be changed"),
    ("307", "307, can be changed"),
    ("301", "301, permanent"),
    ("308", "308, permanent"),
];

#[derive(Template)]
#[template(path = "links.html")]
struct List<'a> {
    s: &'a Session,
    form: &'a Form,
    links: Page<LinkState>,
    statuses: Vec<(&'a str, &'a str)>,
}

#[derive(Template)]
#[template(path = "link.html")]
struct Detail<'a> {
    s: &'a Session,
    form: &'a Form,
    state: &'a LinkState,
    appeal: Option<Review>,
    figures: Option<Figures>,
}

#[derive(Template)]
#[template(path = "link_form.html")]
struct Editor<'a> {
    s: &'a Session,
    form: &'a Form,
    /// `None` for a new link.
    state: Option<&'a LinkState>,
    domains: Vec<(String, String)>,
}

pub async fn list(s: Session) -> Answer {
    list_page(&s, &Form::default()).await
}

async fn list_page(s: &Session, form: &Form) -> Answer {
    let status = STATUSES
        .iter()
        .find(|(_, name, ..)| *name == s.query.get("status"))
        .map(|(status, ..)| *status);
    let filter = Filter {
        search: s.query.optional("q"),
        tag: s.query.optional("tag"),
        campaign: s.query.optional("campaign"),
        status,
        ..Filter::default()
    };
    let links = s.service.links(&s.caller, &filter, &s.paging()?).await?;
    let statuses = [("", "Any")]
        .into_iter()
        .chain(STATUSES.map(|(_, name, label, _)| (name, label)))
        .collect();
    s.form_page("links", "Links", form, &List { s, form, links, statuses })
}

pub async fn new(s: Session) -> Answer {
    editor(&s, &s.query, None).await
}

async fn editor(s: &Session, form: &Form, state: Option<&LinkState>) -> Answer {
    s.require(Scope::LinksWrite)?;
    let (own, domains) = (&s.service.settings().short_url, s.service.domains());
    let open = domains
        .iter()
        .filter(|domain| s.caller.has(Scope::Admin) || domain.is_open_to(&s.caller.owner.id));
    let domains = open.map(|domain| (domain.id.to_string(), own.of(Some(domain)))).collect();
    s.form_page(
        "links",
        if state.is_some() { "Edit a link" } else { "New link" },
        form,
        &Editor { s, form, state, domains },
    )
}

pub async fn create(State(console): State<Arc<Console>>, Posted(s, form): Posted) -> Answer {
    let created = async {
        let options = link_form::options(&form, &Options::default(), &s.service).await?;
        let new = NewLink {
            url: form.get("url").to_owned(),
            alias: form.optional("alias"),
            domain: form.optional("domain"),
            options,
            ..NewLink::default()
        };
        Box::pin(s.service.create_link(&console.codes, &s.caller, s.network, new, None)).await
    };
    match created.await {
        Ok(created) => go_to(format_args!("links/{}?done=created", created.state.link.key)),
        Err(error) if form.has("redirect") => editor(&s, &form.failed(error), None).await,
        Err(error) => list_page(&s, &form.failed(error)).await,
    }
}

pub async fn show(s: Session, Path(id): Path<String>) -> Answer {
    detail(&s, &Form::default(), &id).await
}

async fn detail(s: &Session, form: &Form, id: &str) -> Answer {
    let key = link_key(id)?;
    let (state, appeal) =
        futures::try_join!(s.service.link(&s.caller, &key), s.service.own_appeal(&s.caller, &key))?;
    // A link must stay manageable while its statistics are out of reach.
    let figures = Figures::of_link(s, &key).await.ok();
    s.form_page(
        "links",
        state.link.code().as_str(),
        form,
        &Detail { s, form, state: &state, appeal, figures },
    )
}

pub async fn act(Path(id): Path<String>, Posted(s, form): Posted) -> Answer {
    let (key, service) = (link_key(&id)?, &s.service);
    let edit = async |edit| {
        Box::pin(service.edit_link(&s.caller, s.network, &key, &edit, None)).await.map(drop)
    };
    let switch =
        |disabled| Edit::Patch(Box::new(Patch { disabled: Some(disabled), ..Patch::default() }));
    let done = match form.get("action") {
        "state disable" => edit(switch(true)).await,
        "state enable" => edit(switch(false)).await,
        "state delete" => edit(Edit::Delete).await,
        "state restore" => edit(Edit::Restore).await,
        "appeal" => service.appeal(&s.caller, s.network, &key, form.get("message")).await.map(drop),
        "transfer" => Box::pin(service.transfer_link(
            &s.caller,
            s.network,
            &key,
            form.get("owner"),
            form.optional("recipient_key").as_deref(),
        ))
        .await
        .map(drop),
        _ => Err(Error::NotFound("action")),
    };
    match done {
        Ok(()) if form.get("action") == "transfer" => go_to("links?done=transferred"),
        Ok(()) => go_to(format_args!("links/{key}?done=saved")),
        Err(error) => detail(&s, &form.failed(error), &id).await,
    }
}

pub async fn edit(s: Session, Path(id): Path<String>) -> Answer {
    let state = s.service.link(&s.caller, &link_key(&id)?).await?;
    editor(&s, &link_form::of(&state.link), Some(&state)).await
}

pub async fn save(Path(id): Path<String>, Posted(s, form): Posted) -> Answer {
    let (key, service) = (link_key(&id)?, &s.service);
    let state = service.link(&s.caller, &key).await?;
    let saved = async {
        let options = link_form::options(&form, &state.link.options, service).await?;
        let edit = Edit::Patch(Box::new(Patch {
            destination: Some(service.parse_destination(form.get("url"))?),
            ..options.into()
        }));
        let revision = Vec::from_iter(form.number("revision")?);
        Box::pin(service.edit_link(&s.caller, s.network, &key, &edit, Some(&revision))).await
    };
    match saved.await {
        Ok(_) => go_to(format_args!("links/{key}?done=saved")),
        Err(Error::StaleRevision(_)) => {
            let changed = Error::Conflict(
                "somebody changed this link meanwhile: open it again to see how".to_owned(),
            );
            editor(&s, &form.failed(changed), Some(&state)).await
        }
        Err(error) => editor(&s, &form.failed(error), Some(&state)).await,
    }
}

pub async fn qr(s: Session, Path(id): Path<String>) -> Answer {
    let state = s.service.link(&s.caller, &link_key(&id)?).await?;
    let code = QrCode::new(s.short_url(&state))
        .map_err(|_| Error::Conflict("this link is too long for a QR code".to_owned()))?;
    Ok((
        [(header::CONTENT_TYPE, "image/svg+xml")],
        code.render::<svg::Color>().min_dimensions(256, 256).build(),
    )
        .into_response())
}
