//! Checks a deployment: from outside as its users meet it, or its stack as AWS describes it.

mod service;
mod stack;

use anyhow::{Result, ensure};

use crate::client::Connection;

#[derive(clap::Args)]
pub struct Doctor {
    /// Check this stack's settings and quotas with the AWS CLI, instead of trying the service
    #[arg(long, value_name = "NAME")]
    stack: Option<String>,
    /// The stack's region [default: the AWS CLI's]
    #[arg(long, requires = "stack")]
    region: Option<String>,
    /// The redirects a second that the quotas must allow
    #[arg(long, requires = "stack", default_value_t = 100, value_name = "N")]
    peak: u64,
}

impl Doctor {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let mut findings = Findings::default();
        match self.stack {
            Some(name) => stack::check(&name, self.region, self.peak, &mut findings).await?,
            None => service::check(connection, &mut findings).await?,
        }
        ensure!(findings.failed == 0, "{} of {} checks failed", findings.failed, findings.count);
        println!("All {} checks passed.", findings.count);
        Ok(())
    }
}

#[derive(Default)]
struct Findings {
    count: usize,
    failed: usize,
}

impl Findings {
    fn note<T>(&mut self, what: &str, result: Result<T>) -> Option<T> {
        self.count += 1;
        self.failed += usize::from(result.is_err());
        match &result {
            Ok(_) => println!("ok    {what}"),
            Err(error) => println!("FAIL  {what}: {error:#}"),
        }
        result.ok()
    }
}
