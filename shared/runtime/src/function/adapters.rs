//! The AWS resources that a function is told of in its environment.

use std::sync::Arc;

use aws_sdk_s3::config::StalledStreamProtectionConfig;
use secrecy::ExposeSecret;
use shortfuse_adapters::{
    ClickStream, CloudFrontCache, FairQueue, KinesisStream, Objects, Queue, S3Objects, Secret,
    SecretsManagerSecret, SqsQueue,
};
use shortfuse_core::jobs::tenant_of;
use shortfuse_reputation::feed::{FeedSpec, Feeds};
use shortfuse_reputation::{GoogleApi, SafeBrowsing, Source, WebRisk};
use shortfuse_service::safety::CachePurges;
use shortfuse_service::{JobQueues, Service, World};

use super::{Function, aws};
use crate::{ConfigError, unretried_http_client};

impl Function {
    /// The secret whose name or ARN the variable holds.
    pub fn secret(&self, variable: &str) -> Result<Arc<dyn Secret>, ConfigError> {
        Ok(self.secret_named(self.env.required(variable)?))
    }

    /// The queue that the variable names. Its dead letters are named by the same with `_DEAD`.
    pub fn queue(&self, variable: &str) -> Result<Arc<dyn Queue>, ConfigError> {
        let client = aws_sdk_sqs::Client::new(&self.aws);
        let at = |url| SqsQueue { client: client.clone(), url };
        Ok(Arc::new(FairQueue {
            queue: at(self.env.required(variable)?),
            dead_letters: self.env.optional(&format!("{variable}_DEAD"))?.map(at),
            tenant_of,
        }))
    }

    /// Where jobs go. Without a queue for takedowns, those go with the rest.
    pub fn job_queues(&self) -> Result<Arc<dyn Queue>, ConfigError> {
        const TAKEDOWNS: &str = "SHORTFUSE_TAKEDOWNS_QUEUE";
        let routine = self.queue("SHORTFUSE_JOBS_QUEUE")?;
        Ok(match self.env.optional::<String>(TAKEDOWNS)? {
            Some(_) => Arc::new(JobQueues { routine, takedowns: self.queue(TAKEDOWNS)? }),
            None => routine,
        })
    }

    pub fn bucket(&self, variable: &str) -> Result<Arc<dyn Objects>, ConfigError> {
        // An emulator has no DNS name for each bucket.
        let config = aws_sdk_s3::config::Builder::from(&self.aws)
            .force_path_style(self.aws.endpoint_url().is_some())
            // An object's body arrives after the call and its time-outs have ended.
            .stalled_stream_protection(StalledStreamProtectionConfig::enabled().build());
        Ok(Arc::new(S3Objects {
            client: aws_sdk_s3::Client::from_conf(config.build()),
            bucket: self.env.required(variable)?,
        }))
    }

    /// The stream that the variable names, if it names one.
    pub fn click_stream(
        &self,
        variable: &str,
    ) -> Result<Option<Arc<dyn ClickStream>>, ConfigError> {
        let Some(name) = self.env.optional(variable)? else { return Ok(None) };
        let endpoint: Option<String> = self.env.optional("AWS_ENDPOINT_URL_KINESIS")?;
        let mut aws = self.aws.to_builder();
        aws.set_endpoint_url(endpoint.or(self.aws.endpoint_url().map(str::to_owned)));
        aws.set_http_client(Some(aws::http_client(&self.env, unretried_http_client)?));
        Ok(Some(Arc::new(KinesisStream::new(&aws.build(), name))))
    }

    /// `None` without a distribution, or a budget for it.
    pub fn cache_purges(&self) -> Result<Option<CachePurges>, ConfigError> {
        let per_month = self.env.optional("SHORTFUSE_CACHE_PURGES_PER_MONTH")?.unwrap_or(0);
        let distribution = self.env.optional("SHORTFUSE_DISTRIBUTION")?.filter(|_| per_month > 0);
        Ok(distribution.map(|distribution| {
            let client = aws_sdk_cloudfront::Client::new(&self.aws);
            CachePurges { cache: Arc::new(CloudFrontCache { client, distribution }), per_month }
        }))
    }

    pub fn feeds(&self) -> Result<Vec<FeedSpec>, ConfigError> {
        let list: String = self.env.optional("SHORTFUSE_FEEDS")?.unwrap_or_default();
        parse_feeds("SHORTFUSE_FEEDS", &list)
    }

    /// The feeds that are listed in a secret, because their URLs hold keys.
    pub async fn secret_feeds(&self) -> Result<Vec<FeedSpec>, ConfigError> {
        const VARIABLE: &str = "SHORTFUSE_FEEDS_SECRET";
        let Some(id) = self.env.optional(VARIABLE)? else { return Ok(Vec::new()) };
        let list = self.secret_named(id).fetch().await;
        let list = list.map_err(|error| ConfigError::new(VARIABLE, error))?;
        parse_feeds(VARIABLE, list.expose_secret())
    }

    /// The service, with the reputation sources that the operator has configured.
    pub async fn screening_service(&self) -> Result<Arc<Service>, ConfigError> {
        let mut sources: Vec<Arc<dyn Source>> = Vec::new();
        if self.env.optional("SHORTFUSE_HAS_FEEDS")? == Some(true) {
            sources.push(Arc::new(Feeds(self.store.clone())));
        }
        if let Some(key) = self.env.optional("SHORTFUSE_WEB_RISK_SECRET")? {
            let api = GoogleApi::new(WebRisk::URL, self.secret_named(key));
            sources.push(Arc::new(WebRisk::new(
                api,
                self.store.clone(),
                self.env.required("SHORTFUSE_WEB_RISK_PER_DAY")?,
            )));
        }
        if let Some(key) = self.env.optional("SHORTFUSE_SAFE_BROWSING_SECRET")? {
            sources.push(Arc::new(SafeBrowsing::new(GoogleApi::new(
                SafeBrowsing::URL,
                self.secret_named(key),
            ))));
        }
        futures::future::join_all(sources.iter().map(|source| source.warm_up())).await;
        let console_url: Option<String> = self.env.optional("SHORTFUSE_CONSOLE_URL")?;
        let service = Service::new(self.store.clone(), self.settings.clone(), World::real());
        Ok(Arc::new(service.with_sources(sources).with_console_url(console_url.as_deref())))
    }

    fn secret_named(&self, id: String) -> Arc<dyn Secret> {
        Arc::new(SecretsManagerSecret {
            client: aws_sdk_secretsmanager::Client::new(&self.aws),
            id,
        })
    }
}

fn parse_feeds(variable: &str, list: &str) -> Result<Vec<FeedSpec>, ConfigError> {
    let specs = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|spec| !spec.is_empty());
    specs.map(|spec| spec.parse().map_err(|error| ConfigError::new(variable, error))).collect()
}
