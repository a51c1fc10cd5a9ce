//! The authorization code flow, with the audience as the client's ID.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;
use shortfuse_core::digest::sha256;

use super::{Discovery, Verifier};
use crate::settings::is_safe_to_fetch_keys_from;
use crate::{Error, Result};

impl Verifier {
    pub async fn authorization_url(
        &self,
        back_to: &str,
        state: &str,
        verifier: &str,
    ) -> Result<String> {
        let (_, endpoint) = self.endpoint(|discovery| discovery.authorization_endpoint).await?;
        let challenge = URL_SAFE_NO_PAD.encode(sha256(verifier));
        let query = [
            ("response_type", "code"),
            ("scope", "openid"),
            ("client_id", &self.settings.audience),
            ("redirect_uri", back_to),
            ("state", state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        let query = serde_urlencoded::to_string(query)
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        Ok(format!("{endpoint}{}{query}", if endpoint.contains('?') { '&' } else { '?' }))
    }

    pub async fn id_token(
        &self,
        back_to: &str,
        code: &str,
        verifier: &str,
        client_secret: Option<&str>,
    ) -> Result<String> {
        let (client, endpoint) = self.endpoint(|discovery| discovery.token_endpoint).await?;
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("client_id", &self.settings.audience),
            ("redirect_uri", back_to),
            ("code", code),
            ("code_verifier", verifier),
        ];
        form.extend(client_secret.map(|secret| ("client_secret", secret)));
        let reply =
            async { client.post(endpoint).form(&form).send().await?.json::<Value>().await }.await;
        let reply = reply.map_err(|error| {
            Error::Unavailable(format!("the OIDC issuer's token endpoint: {error}"))
        })?;
        let refusal = || {
            Error::Unauthenticated(format!(
                "the identity provider gave no token: {}",
                reply["error"].as_str().unwrap_or("no reason")
            ))
        };
        reply["id_token"].as_str().map(str::to_owned).ok_or_else(refusal)
    }

    async fn endpoint(
        &self,
        pick: fn(Discovery) -> Option<String>,
    ) -> Result<(reqwest::Client, String)> {
        let (client, discovery) = self.discover().await.map_err(Error::Unavailable)?;
        let endpoint = pick(discovery).filter(|url| is_safe_to_fetch_keys_from(url));
        Ok((
            client,
            endpoint.ok_or_else(|| {
                Error::Unavailable(
                    "the OIDC issuer names no https endpoint for signing in".to_owned(),
                )
            })?,
        ))
    }
}
