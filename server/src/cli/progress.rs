//! A progress line on standard error, if that is a terminal and the work turns out to be long.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::analysis::Monitor;
use crate::base::cancel::Cancel;
use crate::base::escape::{printable, printable_path};

const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

pub fn with_progress<T>(files: Option<usize>, work: impl FnOnce(&dyn Monitor) -> T) -> T {
    let count = if files.is_some() { "{pos}/{len}" } else { "{pos}" };
    let template = format!("{{spinner}} {count} files, {{elapsed}}  {{wide_msg}}");
    with_bar(&template, files, |bar| work(&Shown { bar, cancel: Cancel::default() }))
}

pub fn while_linking<T>(project: &str, work: impl FnOnce() -> T) -> T {
    with_bar("{spinner} linking, {elapsed}  {wide_msg}", None, |bar| {
        bar.set_message(printable(project).into_owned());
        work()
    })
}

fn with_bar<T>(template: &str, files: Option<usize>, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar =
        ProgressBar::with_draw_target(files.map(|files| files as u64), ProgressDrawTarget::hidden()).with_style(style);
    let (running, done) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let shown = bar.clone();
        scope.spawn(move || {
            if done.recv_timeout(DELAY) == Err(mpsc::RecvTimeoutError::Timeout) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.enable_steady_tick(TICK);
            }
        });
        let _running = running;
        work(&bar)
    });
    bar.finish_and_clear();
    result
}

struct Shown<'a> {
    bar: &'a ProgressBar,
    /// Never used: an interrupt ends the process.
    cancel: Cancel,
}

impl Monitor for Shown<'_> {
    fn started(&self, path: &Path) {
        self.bar.set_message(printable_path(path));
    }

    fn finished(&self, files: usize) {
        self.bar.inc(files as u64);
    }

    fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}
