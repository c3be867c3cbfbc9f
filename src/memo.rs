//! Answers that a run works out once, and shares between threads.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::diagnostic::Result;

/// Each answer is cloned when it is given, so a large one belongs in an `Arc`.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.known().get(key).cloned()
    }

    /// Keeps an answer, and returns it. If another thread was quicker, its answer stands.
    pub fn keep(&self, key: K, value: V) -> V {
        self.known().entry(key).or_insert(value).clone()
    }

    /// No lock is held while `make` runs, so it may ask for other answers.
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        match self.get(key) {
            Some(value) => Ok(value),
            None => Ok(self.keep(key.clone(), make()?)),
        }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
