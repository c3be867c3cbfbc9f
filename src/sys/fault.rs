//! Lets tests stop the program, or fill its disk, at every write in turn.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Signal, getpid, kill_process};

/// `FIXSTACK_FAULT=kill:N` or `full:N`, for the Nth change to the file system.
static PLAN: LazyLock<Option<(bool, usize)>> = LazyLock::new(|| {
    let plan = std::env::var("FIXSTACK_FAULT").ok()?;
    let (kind, number) = plan.split_once(':')?;
    Some((kind == "kill", number.parse().ok()?))
});
static CHANGES: AtomicUsize = AtomicUsize::new(0);

/// Call before each change. Only one that `needs_space` can meet a full disk.
pub fn checkpoint(needs_space: bool) -> io::Result<()> {
    let Some((kills, number)) = PLAN.filter(|(kills, _)| *kills || needs_space) else {
        return Ok(());
    };
    if CHANGES.fetch_add(1, Ordering::SeqCst) + 1 < number {
        return Ok(());
    }
    if kills {
        kill_process(getpid(), Signal::KILL)?;
    }
    Err(rustix::io::Errno::NOSPC.into())
}
