//! Plain-text email.

use std::sync::Arc;

use async_trait::async_trait;

use crate::Result;

#[derive(Debug, Clone)]
pub struct Email {
    pub to: String,
    pub subject: String,
    pub text: String,
}

#[async_trait]
pub trait Mailer: Send + Sync {
    async fn send(&self, email: Email) -> Result<()>;

    /// The console that its readers can open, if that is known.
    fn console_url(&self) -> Option<&str> {
        None
    }
}

/// A mailer that knows where the console is.
pub struct ConsoleMailer {
    pub mailer: Arc<dyn Mailer>,
    pub console_url: String,
}

#[async_trait]
impl Mailer for ConsoleMailer {
    async fn send(&self, email: Email) -> Result<()> {
        self.mailer.send(email).await
    }

    fn console_url(&self) -> Option<&str> {
        Some(&self.console_url)
    }
}
