//! Runs commands side by side.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Maps over `items` on up to `jobs` threads, and keeps their order.
///
/// The threads mostly wait for child processes, so they are not taken from rayon's pool.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return results;
            };
            results.push((index, work(item)));
        }
    };

    let mut results = thread::scope(|scope| {
        // The calling thread is one of the workers.
        let others: Vec<_> = (1..jobs.min(items.len()))
            .map(|_| scope.spawn(worker))
            .collect();
        let mut results = worker();
        for other in others {
            match other.join() {
                Ok(more) => results.extend(more),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    });

    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
