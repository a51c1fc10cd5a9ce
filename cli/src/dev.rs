//! `shortfuse dev`: every function in one process, on an embedded DynamoDB.

mod app;
mod data;
pub mod embedded;

pub use app::App;
pub use data::{Keys, Manifest};

use std::{net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow};
use axum::{Router, serve::ListenerExt};
use shortfuse_service::{OidcSettings, Settings, World};
use tokio::net::TcpListener;
use tracing::Level;

use data::DataDir;
use embedded::Embedded;

#[derive(clap::Args)]
pub struct Options {
    /// The short domain's address; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: String,
    /// The API's address; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:8081", value_name = "ADDRESS")]
    api_listen: String,
    /// The URL at which visitors reach --listen, if a proxy is in front of it
    #[arg(long, value_name = "URL")]
    short_url: Option<String>,
    /// Turn all rate limits off
    #[arg(long)]
    no_rate_limits: bool,
    /// Accept this OIDC issuer's tokens
    #[arg(long, requires = "oidc_audience", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// The audience that those tokens must name
    #[arg(long, requires = "oidc_issuer", value_name = "AUDIENCE")]
    oidc_audience: Option<String>,
}

pub async fn run(options: Options, data: &Path) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(Level::WARN).init();
    let data = DataDir::lock(data)?;
    let (short_listener, listen_url) = bind(&options.listen, "--listen").await?;
    let (api_listener, api_url) = bind(&options.api_listen, "--api-listen").await?;
    let settings = options.settings(&listen_url)?;
    let short_url = settings.short_url.base().to_string();

    let database = data.database()?;
    let store = embedded::store(Embedded(database.clone())).await?;
    let app = App::new(store, settings, World::real(), Arc::new(data.code_key()?));
    app.codes.slot().await?;
    let keys = data.keys(&app.service).await?;
    data.announce(&Manifest { short_url, api_url, keys })?;

    tokio::select! {
        served = serve(short_listener, app.short) => served?,
        served = serve(api_listener, app.api) => served?,
        () = embedded::expire_items(database) => {}
        interrupted = tokio::signal::ctrl_c() => interrupted?,
    }
    Ok(())
}

impl Options {
    fn settings(&self, listen_url: &str) -> Result<Settings> {
        let short_url = self.short_url.as_deref().unwrap_or(listen_url).parse();
        let mut settings =
            Settings::new(short_url.map_err(|error| anyhow!("--short-url: {error}"))?);
        if self.no_rate_limits {
            settings.rate_limits = None;
        }
        if let Some((issuer, audience)) = self.oidc_issuer.clone().zip(self.oidc_audience.clone()) {
            settings.oidc = Some(
                OidcSettings::new(issuer, audience)
                    .map_err(|error| anyhow!("--oidc-issuer: {error}"))?,
            );
        }
        Ok(settings)
    }
}

async fn bind(address: &str, flag: &str) -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind(address).await.with_context(|| {
        format!("cannot listen on {address}; choose another address with {flag}")
    })?;
    let bound = listener.local_addr()?;
    let url = if bound.ip().is_unspecified() {
        format!("http://localhost:{}", bound.port())
    } else {
        format!("http://{bound}")
    };
    Ok((listener, url))
}

pub async fn serve(listener: TcpListener, router: Router) -> std::io::Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>()).await
}
