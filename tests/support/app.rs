use std::sync::{Arc, Mutex};

use dynoxide::Database;
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde_json::{Value, json};
use shortfuse::dev::{App, Keys, embedded};
use shortfuse_core::{audit::Body, world::Clock};
use shortfuse_service::{Settings, SystemEntropy, World};
use shortfuse_store::{Store, Table};

use crate::{Client, faults::Faults};

pub struct TestClock(Mutex<Timestamp>);

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}

impl TestClock {
    pub fn starting_at(time: &str) -> Arc<Self> {
        Arc::new(Self(Mutex::new(time.parse().unwrap())))
    }

    /// Takes a duration such as `5s`, `24h` or `-1ms`.
    pub fn advance(&self, by: &str) {
        *self.0.lock().unwrap() += by.parse::<SignedDuration>().unwrap();
    }
}

/// The service on an in-memory database, with a clock that stands still and a store that can fail.
pub struct TestApp {
    pub main: App,
    pub clock: Arc<TestClock>,
    pub faults: Faults,
    pub database: Database,
    pub store: Store,
    pub settings: Settings,
    pub keys: Keys,
    pub owner: Client,
    pub analyst: Client,
    pub admin: Client,
    /// Calls the API without credentials.
    pub stranger: Client,
    pub visitor: Client,
}

impl TestApp {
    pub const START: &str = "2030-01-01T00:00:00Z";

    pub async fn new() -> Self {
        Self::with(|_| {}).await
    }

    /// Rate limits are off unless `configure` sets them.
    pub async fn with(configure: impl FnOnce(&mut Settings)) -> Self {
        let mut settings =
            Settings { rate_limits: None, ..Settings::new("https://go.example".parse().unwrap()) };
        configure(&mut settings);
        let database = Database::memory().unwrap();
        let faults = Faults::around(database.clone());
        let store = embedded::store(faults.clone()).await.unwrap();
        let clock = TestClock::starting_at(Self::START);
        let main = environment(&store, &settings, &clock, "k");
        let keys = Keys::default().renewed(&main.service).await.unwrap();
        let stranger = Client::new(main.api.clone());
        Self {
            owner: stranger.with_token(&keys.owner_key),
            analyst: stranger.with_token(&keys.analyst_key),
            admin: stranger.with_token(&keys.admin_key),
            visitor: Client::new(main.short.clone()),
            stranger,
            main,
            clock,
            faults,
            database,
            store,
            settings,
            keys,
        }
    }

    /// Another set of Lambda environments: the same store, and nothing in memory.
    pub fn another_environment(&self) -> App {
        self.environment_with_key("k")
    }

    pub fn secret(&self, key: &str) -> Arc<SecretString> {
        Arc::new(key.repeat(32).into())
    }

    pub fn environment_with_key(&self, key: &str) -> App {
        environment(&self.store, &self.settings, &self.clock, key)
    }

    /// Lets what the redirect function has cached go stale.
    pub fn outlast_cache(&self) {
        self.clock.advance("5001ms");
    }

    /// Calls the database directly, in DynamoDB's JSON.
    pub fn raw(&self, operation: &str, table: Table, mut request: Value) -> Value {
        request["TableName"] = self.store.table_name(table).into();
        let reply = embedded::Embedded(self.database.clone())
            .dispatch(operation, request.to_string().as_bytes());
        serde_json::from_str(&reply.unwrap()).unwrap()
    }

    pub fn items(&self, table: Table) -> Vec<Value> {
        let (mut items, mut request) = (Vec::new(), json!({}));
        loop {
            let page = self.raw("Scan", table, request);
            items.extend(page["Items"].as_array().unwrap().clone());
            match page.get("LastEvaluatedKey") {
                Some(key) => request = json!({ "ExclusiveStartKey": key }),
                None => return items,
            }
        }
    }

    /// Every item of every table, as text.
    pub fn everything_stored(&self) -> String {
        json!(Table::ALL.iter().map(|table| self.items(*table)).collect::<Vec<_>>()).to_string()
    }

    pub fn link_count(&self) -> usize {
        self.items(Table::Links).iter().filter(|item| item["sk"]["S"] == "link").count()
    }

    pub async fn audit_trail(&self, subject: &Value) -> Vec<Body> {
        let records = self.store.audit_trail(subject.as_str().unwrap()).await.unwrap();
        records.iter().map(|record| record.parsed_body().unwrap()).collect()
    }

    pub async fn audited_actions(&self, subject: &Value) -> Vec<String> {
        self.audit_trail(subject).await.into_iter().map(|body| body.event.action).collect()
    }
}

fn environment(store: &Store, settings: &Settings, clock: &Arc<TestClock>, key: &str) -> App {
    let world = World { clock: clock.clone(), entropy: Arc::new(SystemEntropy) };
    App::new(store.clone(), settings.clone(), world, Arc::new(SecretString::from(key.repeat(32))))
}
