//! Mail through SES.

use async_trait::async_trait;
use aws_sdk_sesv2::types::{Body, Content, Destination, EmailContent, Message};

use crate::{Email, Mailer, Result, StoreError, failed};

pub struct SesMailer {
    pub client: aws_sdk_sesv2::Client,
    pub from: String,
}

#[async_trait]
impl Mailer for SesMailer {
    async fn send(&self, email: Email) -> Result<()> {
        let content = |text| {
            Content::builder()
                .data(text)
                .charset("UTF-8")
                .build()
                .map_err(|error| StoreError::format("email", error))
        };
        let message = Message::builder()
            .subject(content(email.subject)?)
            .body(Body::builder().text(content(email.text)?).build());
        let request = (self.client.send_email().from_email_address(&self.from))
            .destination(Destination::builder().to_addresses(email.to).build())
            .content(EmailContent::builder().simple(message.build()).build());
        request.send().await.map(drop).map_err(failed("SendEmail"))
    }
}
