//! One link's case on one screen, and the analyst's answer to it.

use askama::Template;
use axum::extract::Path;
use jiff::Timestamp;
use shortfuse_core::destination::Destination;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::LinkState;
use shortfuse_core::review::{Finding, Queue};
use shortfuse_service::Error;
use shortfuse_service::safety::{Answer as Verdict, Case};

use crate::chart::{Bar, Chart};
use crate::decisions::{self, REASONS};
use crate::form::Form;
use crate::lookalike;
use crate::page::{Answer, exact_time, go_to};
use crate::session::{Posted, Session, link_key};

#[derive(Template)]
#[template(path = "case.html")]
struct Screen<'a> {
    s: &'a Session,
    form: &'a Form,
    case: &'a Case,
    destinations: Vec<(&'a Destination, Option<String>)>,
    /// Each `scope target`, with its label.
    aims: Vec<(String, String)>,
    chart: Option<Chart>,
    others: [(&'a str, Vec<&'a LinkState>); 2],
}

pub async fn show(s: Session, Path(id): Path<String>) -> Answer {
    screen(&s, &Form::default(), &link_key(&id)?).await
}

async fn screen(s: &Session, form: &Form, key: &LinkKey) -> Answer {
    let case = Box::pin(s.service.case(&s.caller, key)).await?;
    let link = &case.state.link;
    let owners = s.service.links_of_owner(&s.caller, &link.owner).await?;
    let mut aims = vec![(format!("link {key}"), "This link".to_owned())];
    for url in link.destinations() {
        let wide = [
            (format!("url {url}"), format!("All links to {url:.60}", url = url.as_str())),
            (format!("host {}", url.host()), format!("All links to the host {}", url.host())),
        ];
        aims.extend(wide.into_iter().filter(|aim| !aims.contains(aim)).collect::<Vec<_>>());
    }
    aims.push((format!("owner {}", link.owner), format!("All links of {}", case.owner.owner.name)));
    let minute = |(start, count): &(i64, u64)| Bar {
        label: Timestamp::from_second(*start).unwrap_or_default().strftime("%H:%M").to_string(),
        value: Some(*count),
    };
    let body = Screen {
        s,
        form,
        aims,
        case: &case,
        destinations: link
            .destinations()
            .into_iter()
            .map(|url| (url, lookalike::warning(url)))
            .collect(),
        chart: case.live.as_ref().map(|live| {
            Chart::new("Redirects each minute", live.minutes.iter().map(minute).collect())
        }),
        others: [
            (
                "The owner's other links",
                owners.iter().filter(|other| other.link.key != *key).collect(),
            ),
            ("Other links to this host", case.same_host.0.iter().collect()),
        ],
    };
    s.form_page("queue", "Case", form, &body)
}

pub async fn act(Path(id): Path<String>, Posted(s, mut form): Posted) -> Answer {
    let (key, service) = (link_key(&id)?, &s.service);
    let (reason, note) = (form.optional("reason"), form.optional("note"));
    let close = async |queue, outcome| {
        service
            .resolve(
                &s.caller,
                queue,
                &id,
                Verdict { outcome, reason: reason.clone(), note: note.clone() },
            )
            .await
    };
    let done = match form.get("action").to_owned().as_str() {
        "decide block" | "decide warn" => {
            let aim = form.get("aim").to_owned();
            let (scope, target) = aim.split_once(' ').unwrap_or_default();
            [("scope", scope), ("target", target), ("case", &id)]
                .into_iter()
                .for_each(|(name, value)| form.set(name, Some(value)));
            decisions::decide(&s, &form).await
        }
        "reinstate" => match close(Queue::Appeals, Finding::Reinstate).await {
            Err(Error::NotFound(_) | Error::Conflict(_)) => {
                service.reinstate(&s.caller, &key, form.get("reason"), None).await.map(drop)
            }
            answered => answered.map(drop),
        }
        .map(|()| go_to(format_args!("cases/{key}?done=reinstated"))),
        "close reports" => {
            close(Queue::Reports, Finding::Dismiss).await.map(|_| go_to("queue?done=closed"))
        }
        "close appeals" => close(Queue::Appeals, Finding::Uphold)
            .await
            .map(|_| go_to("queue?of=appeals&done=closed")),
        _ => Err(Error::NotFound("action")),
    };
    match done {
        Ok(answer) => answer,
        Err(error) => screen(&s, &form.failed(error), &key).await,
    }
}
