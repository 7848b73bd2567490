//! The threads that run builds.
//!
//! An allocator keeps much of what a thread has freed for that thread's next use, and a build frees many megabytes.
//! tokio's threads take turns, so each of them would come to hold that much. Here the first idle thread gets the work,
//! and a second one is used only while two builds run at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

struct Worker {
    jobs: Sender<Box<dyn FnOnce() + Send>>,
    is_busy: Arc<AtomicBool>,
}

static WORKERS: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

/// Does `work` on another thread, and hands its result to `deliver` there. Neither may panic.
pub fn spawn<T>(work: impl FnOnce() -> T + Send + 'static, deliver: impl FnOnce(T) + Send + 'static) {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    let position = workers.iter().position(|worker| !worker.is_busy.load(Ordering::Relaxed)).unwrap_or(workers.len());
    if position == workers.len() {
        workers.push(Worker::start());
    }
    let is_busy = Arc::clone(&workers[position].is_busy);
    is_busy.store(true, Ordering::Relaxed);
    let job = move || {
        let result = work();
        // The result may start the next build, which is to find this thread idle.
        is_busy.store(false, Ordering::Relaxed);
        deliver(result);
    };
    workers[position].jobs.send(Box::new(job)).expect("a worker ends only with the process");
}

impl Worker {
    fn start() -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || {
            for job in queue {
                job();
            }
        });
        Self { jobs, is_busy: Arc::default() }
    }
}
