//! Coalesces loads: while one request reads something, the others that want it wait for that read.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;

pub struct Flights<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K: Hash + Eq + Clone, V: Clone> Flights<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// A failure is shared too, so a dead store costs the waiters one time-out and not one each.
    pub async fn share<F: Future<Output = V>>(&self, key: &K, load: impl FnOnce() -> F) -> V {
        let seat = Seat {
            flights: self,
            key,
            result: self.lock().entry(key.clone()).or_default().clone(),
        };
        seat.result.get_or_init(load).await.clone()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<K, Arc<OnceCell<V>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends the flight when a request leaves it, even one whose client hung up.
struct Seat<'a, K: Hash + Eq + Clone, V: Clone> {
    flights: &'a Flights<K, V>,
    key: &'a K,
    result: Arc<OnceCell<V>>,
}

impl<K: Hash + Eq + Clone, V: Clone> Drop for Seat<'_, K, V> {
    fn drop(&mut self) {
        let mut flights = self.flights.lock();
        if flights.get(self.key).is_some_and(|current| Arc::ptr_eq(current, &self.result)) {
            flights.remove(self.key);
        }
    }
}
