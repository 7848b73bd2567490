//! Cancellation of long work from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Ends the work that it was given to. Clones share the flag.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<(Mutex<bool>, Condvar)>);

impl Cancel {
    pub fn cancel(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        *self.0.0.lock().unwrap()
    }

    /// Sleeps until cancelled, until `finish` sets `done`, or for the duration.
    pub fn wait(&self, duration: Duration, done: &AtomicBool) {
        let (cancelled, changed) = &*self.0;
        let goes_on = |cancelled: &mut bool| !*cancelled && !done.load(Ordering::Relaxed);
        drop(changed.wait_timeout_while(cancelled.lock().unwrap(), duration, goes_on));
    }

    pub fn finish(&self, done: &AtomicBool) {
        let _no_lost_wakeup = self.0.0.lock().unwrap();
        done.store(true, Ordering::Relaxed);
        self.0.1.notify_all();
    }
}
