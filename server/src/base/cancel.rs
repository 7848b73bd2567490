//! Cancellation of long work from another thread, which can also ask it to give way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Ends the work that it was given to. Clones share the flag.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_cancelled: Mutex<bool>,
    changed: Condvar,
    gives_way: AtomicBool,
}

impl Cancel {
    pub fn cancel(&self) {
        *self.0.is_cancelled.lock().unwrap() = true;
        self.0.changed.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        *self.0.is_cancelled.lock().unwrap()
    }

    /// The programs that the work starts from now on are to run at a low priority.
    pub fn give_way(&self) {
        self.0.gives_way.store(true, Ordering::Relaxed);
    }

    #[cfg(unix)]
    pub fn gives_way(&self) -> bool {
        self.0.gives_way.load(Ordering::Relaxed)
    }

    /// Sleeps until cancelled, until `finish` sets `done`, or for the duration.
    pub fn wait(&self, duration: Duration, done: &AtomicBool) {
        let goes_on = |is_cancelled: &mut bool| !*is_cancelled && !done.load(Ordering::Relaxed);
        drop(self.0.changed.wait_timeout_while(self.0.is_cancelled.lock().unwrap(), duration, goes_on));
    }

    pub fn finish(&self, done: &AtomicBool) {
        // With the lock held, no waiter can be between its look at `done` and its sleep.
        let _lock = self.0.is_cancelled.lock().unwrap();
        done.store(true, Ordering::Relaxed);
        self.0.changed.notify_all();
    }
}
