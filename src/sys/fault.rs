//! Lets tests stop the program, or fill its disk, at every write in turn.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};

/// The variable that asks for a fault: `kill:N` or `full:N`, at the Nth change to the file system.
pub const VARIABLE: &str = "FIXSTACK_FAULT";

static FAULT: LazyLock<Option<Fault>> = LazyLock::new(Fault::from_environment);
static CHANGES_SO_FAR: AtomicUsize = AtomicUsize::new(0);

/// A kind of change to the file system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DiskChange {
    /// Only this kind needs space, and so can meet a full disk.
    Create,
    Rename,
    Remove,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FaultEffect {
    Kill,
    FullDisk,
}

#[derive(Clone, Copy)]
struct Fault {
    effect: FaultEffect,
    /// The number of the first change that fails, from 1.
    at: usize,
}

impl Fault {
    fn from_environment() -> Option<Self> {
        let setting = std::env::var(VARIABLE).ok()?;
        let (kind, number) = setting.split_once(':')?;
        let effect = match kind {
            "kill" => FaultEffect::Kill,
            _ => FaultEffect::FullDisk,
        };
        Some(Self {
            effect,
            at: number.parse().ok()?,
        })
    }
}

/// Counts a change that is about to be made, and brings on the fault when its turn has come.
pub fn checkpoint(change: DiskChange) -> io::Result<()> {
    let Some(fault) = *FAULT else {
        return Ok(());
    };
    if fault.effect == FaultEffect::FullDisk && change != DiskChange::Create {
        return Ok(());
    }

    let number = CHANGES_SO_FAR.fetch_add(1, Ordering::SeqCst) + 1;
    if number < fault.at {
        return Ok(());
    }

    if fault.effect == FaultEffect::Kill {
        kill_process(getpid(), Signal::KILL)?;
    }
    Err(Errno::NOSPC.into())
}
