//! The threads that do the session's work.
//!
//! An allocator keeps much of what a thread has freed for that thread's next use, and a build or an analysis frees many
//! megabytes. tokio's threads take turns, so each of them would come to hold that much. Here the first idle thread of a
//! pool gets the work, and another is started only while all are busy. None ever ends, so callers limit their jobs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

struct Worker {
    jobs: Sender<Box<dyn FnOnce() + Send>>,
    is_busy: Arc<AtomicBool>,
}

pub struct Workers(Mutex<Vec<Worker>>);

/// For builds, and other work that takes much memory for a while.
pub static FOR_BUILDS: Workers = Workers(Mutex::new(Vec::new()));
pub static FOR_SHORT_WORK: Workers = Workers(Mutex::new(Vec::new()));

impl Workers {
    /// Does `work` on another thread, and hands its result to `deliver` there. Neither may panic.
    pub fn spawn<T>(&self, work: impl FnOnce() -> T + Send + 'static, deliver: impl FnOnce(T) + Send + 'static) {
        let mut workers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position =
            workers.iter().position(|worker| !worker.is_busy.load(Ordering::Relaxed)).unwrap_or(workers.len());
        if position == workers.len() {
            workers.push(Worker::start());
        }
        let is_busy = Arc::clone(&workers[position].is_busy);
        is_busy.store(true, Ordering::Relaxed);
        let job = move || {
            let result = work();
            // The result may start the next job, which is to find this thread idle.
            is_busy.store(false, Ordering::Relaxed);
            deliver(result);
        };
        workers[position].jobs.send(Box::new(job)).expect("a worker ends only with the process");
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_of_jobs_needs_one_thread() {
        let workers = Workers(Mutex::default());
        let (sender, results) = mpsc::channel();
        for number in 0..1000 {
            let sender = sender.clone();
            workers.spawn(move || number, move |result| sender.send(result).unwrap());
            assert_eq!(results.recv(), Ok(number));
        }
        assert_eq!(workers.0.lock().unwrap().len(), 1);
    }
}
