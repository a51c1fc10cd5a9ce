//! Commits the changes that are waiting in one transaction, so that they share its wait for the
//! disk. None is answered before it is stored.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use dynoxide::actions::transact_write_items::{TransactWriteItem, TransactWriteItemsRequest};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::oneshot::{self, Sender};

use crate::embedded::{Embedded, malformed, operation, reply};

const MOST_ITEMS: usize = 100;

type Reply = Result<HttpResponse, ConnectorError>;

#[derive(Debug)]
pub struct Writer {
    database: Embedded,
    thread: Thread,
    queue: Mutex<Queue>,
}

/// Where the writes are made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Thread {
    /// One that has the priority of the runtime that started it.
    Helper,
    /// The caller's, once the calls that were started beside this one are waiting too.
    Callers,
}

#[derive(Debug, Default)]
struct Queue {
    changes: Vec<(Vec<TransactWriteItem>, Sender<bool>)>,
    requests: Vec<(HttpRequest, Sender<Reply>)>,
    has_helper: bool,
}

impl Writer {
    pub fn new(database: Embedded, thread: Thread) -> Arc<Self> {
        Arc::new(Self { database, thread, queue: Mutex::default() })
    }

    /// `false` if nothing was written, which may be for the sake of another change in its group.
    pub fn commit(self: &Arc<Self>, items: Vec<TransactWriteItem>) -> BoxFuture<'static, bool> {
        let (answer, answered) = oneshot::channel();
        self.queue().changes.push((items, answer));
        self.see_to(answered).map(|is_stored| is_stored == Some(true)).boxed()
    }

    /// A request is carried out by itself, so its answer is its own.
    pub fn answer(self: &Arc<Self>, request: HttpRequest) -> BoxFuture<'static, Reply> {
        let (answer, answered) = oneshot::channel();
        self.queue().requests.push((request, answer));
        let ended = || Err(ConnectorError::other("the database's writer has ended".into(), None));
        self.see_to(answered).map(move |reply| reply.unwrap_or_else(ended)).boxed()
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn see_to<T>(
        self: &Arc<Self>,
        answered: oneshot::Receiver<T>,
    ) -> impl Future<Output = Option<T>> + use<T> {
        if self.thread == Thread::Helper && !std::mem::replace(&mut self.queue().has_helper, true) {
            let writer = self.clone();
            tokio::task::spawn_blocking(move || while writer.write_what_waits() {});
        }
        let writer = self.clone();
        async move {
            if writer.thread == Thread::Callers {
                tokio::task::yield_now().await;
                writer.write_what_waits();
            }
            answered.await.ok()
        }
    }

    /// Returns whether anything was waiting.
    fn write_what_waits(&self) -> bool {
        let mut queue = self.queue();
        let Queue { changes, requests, .. } = std::mem::take(&mut *queue);
        let had_any = !(changes.is_empty() && requests.is_empty());
        queue.has_helper = had_any;
        drop(queue);

        let mut changes = changes.into_iter().peekable();
        while let Some((mut items, answer)) = changes.next() {
            let mut answers = vec![answer];
            while let Some((more, answer)) =
                changes.next_if(|(more, _)| items.len() + more.len() <= MOST_ITEMS)
            {
                items.extend(more);
                answers.push(answer);
            }
            let is_stored = self.transact(items).is_ok();
            for answer in answers {
                // Its caller may have hung up.
                let _ = answer.send(is_stored);
            }
        }
        for (request, answer) in requests {
            drop(answer.send(self.carry_out(&request)));
        }
        had_any
    }

    fn carry_out(&self, request: &HttpRequest) -> Reply {
        if operation(request) != "TransactWriteItems" {
            return self.database.answer(request);
        }
        let body = request.body().bytes().unwrap_or_default();
        let asked = serde_json::from_slice::<TransactWriteItemsRequest>(body).map_err(malformed);
        reply(asked.and_then(|asked| self.transact(asked.transact_items)).map(|()| "{}".to_owned()))
    }

    /// Without the token that makes a retry safe. dynoxide goes through ten minutes of them on
    /// every transaction, which makes an import quadratic.
    fn transact(&self, transact_items: Vec<TransactWriteItem>) -> dynoxide::Result<()> {
        let request = TransactWriteItemsRequest { transact_items, ..Default::default() };
        self.database.0.transact_write_items(request).map(drop)
    }
}
