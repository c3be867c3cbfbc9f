//! Holds back Ctrl-C and SIGTERM, for work that has something to put back first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Whether a signal ends the program at once. A handler cannot be removed, so it asks this.
static ENDS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// The number of the signal that has come, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static INSTALL: Once = Once::new();

/// While this lives, a signal only ends the commands that we run. Dropping it ends the program, if
/// one has come.
pub struct HeldInterrupts(());

impl HeldInterrupts {
    pub fn new() -> Self {
        ENDS_AT_ONCE.store(false, Ordering::SeqCst);
        INSTALL.call_once(|| {
            for signal in [SIGINT, SIGTERM] {
                // Without a handler the signal acts as `kill -9` does, from which we recover too.
                _ = flag::register_conditional_default(signal, ENDS_AT_ONCE.clone());
                _ = flag::register_usize(signal, RECEIVED.clone(), signal as usize);
            }
        });
        Self(())
    }
}

impl Drop for HeldInterrupts {
    fn drop(&mut self) {
        ENDS_AT_ONCE.store(true, Ordering::SeqCst);
        if is_pending() {
            _ = low_level::emulate_default_handler(RECEIVED.load(Ordering::SeqCst) as i32);
        }
    }
}

/// Whether a signal is being held back.
pub fn is_pending() -> bool {
    RECEIVED.load(Ordering::SeqCst) != 0
}
