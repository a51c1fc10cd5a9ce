//! Reads requests on the short domain.

use axum::response::IntoResponse;
use shortfuse_core::ids::Code;
use shortfuse_core::visit::PROBE_PATH;
use std::sync::Arc;

use axum::{
    Form, Router,
    extract::{DefaultBodyLimit, Request, State, rejection::FormRejection},
    http::{Method, header, request::Parts},
    response::Response,
    routing::{get, post},
};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use shortfuse_core::{
    agent::is_unfurler,
    ids::LinkKey,
    link::LinkState,
    network::Network,
    visit::{Intent, readings},
};
use shortfuse_web::extract::Client;

use crate::{Redirector, render};

pub fn router(redirector: Arc<Redirector>) -> Router {
    Router::new()
        .route("/-/continue", post(go_on).layer(DefaultBodyLimit::max(4096)))
        .route(PROBE_PATH, get(probe))
        .route("/", get(follow))
        .route("/{*code}", get(follow))
        .method_not_allowed_fallback(async || render::wrong_method())
        .with_state(redirector)
}

/// Makes the reads of a visit, in this region alone.
async fn probe(State(redirector): State<Arc<Redirector>>) -> Response {
    let Some(key) = Code::parse(PROBE_PATH).map(LinkKey::on_default_domain) else {
        return render::bad_form();
    };
    match futures::try_join!(redirector.store.link(&key), redirector.denied()) {
        Ok(_) => ([(header::CACHE_CONTROL, "no-store")], redirector.store.region().to_owned())
            .into_response(),
        Err(error) => render::unavailable(&error),
    }
}

async fn follow(State(redirector): State<Arc<Redirector>>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    let path = percent_decode_str(request.uri.path()).decode_utf8().unwrap_or_default();
    let agent = request
        .headers
        .get(header::USER_AGENT)
        .and_then(|agent| agent.to_str().ok())
        .unwrap_or_default();
    let Client(network) = Client::of(&request.extensions);
    let pause = redirector.scanning_pause(network);
    let mut failure = None;
    for reading in readings(&path) {
        // A scanner learns nothing new, while its neighbours can still open the links in use.
        let key = LinkKey::on_default_domain(reading.code);
        if pause.is_some() && !redirector.has_seen(&key) {
            continue;
        }
        let intent = |state: &LinkState| match () {
            () if reading.is_preview => Intent::Preview,
            () if state.link.options.click_limit.is_some()
                && (request.method == Method::HEAD || is_unfurler(agent)) =>
            {
                Intent::Glance
            }
            () => Intent::Open,
        };
        match redirector.visit(&request, &key, intent).await {
            Ok(Some(response)) => return response,
            Ok(None) => {}
            // A lost region must not hide a link that this one has under the next reading.
            Err(error) if !redirector.store.is_alone() => failure = Some(error),
            Err(error) => return render::unavailable(&error),
        }
    }
    failure.map_or_else(|| missed(&redirector, network, pause), |error| render::unavailable(&error))
}

fn missed(redirector: &Redirector, network: Network, pause: Option<i64>) -> Response {
    pause.map(render::too_many_misses).unwrap_or_else(|| {
        redirector.count_miss(network);
        render::not_found(redirector.settings.budget)
    })
}

#[derive(Deserialize)]
struct Onward {
    link: LinkKey,
    shown: String,
}

/// The interstitial's button. The link is checked again, and shown again if it has changed or if the
/// form came from another site.
async fn go_on(
    State(redirector): State<Arc<Redirector>>,
    Client(network): Client,
    request: Parts,
    form: Result<Form<Onward>, FormRejection>,
) -> Response {
    let Ok(Form(Onward { link, shown })) = form else { return render::bad_form() };
    let pause = redirector.scanning_pause(network);
    if pause.is_some() && !redirector.has_seen(&link) {
        return missed(&redirector, network, pause);
    }
    let is_foreign =
        request.headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    let intent = |state: &LinkState| match () {
        () if !is_foreign && render::shown(state) == shown => Intent::Continue,
        () => Intent::Preview,
    };
    match redirector.visit(&request, &link, intent).await {
        Ok(response) => response.unwrap_or_else(|| missed(&redirector, network, pause)),
        Err(error) => render::unavailable(&error),
    }
}
