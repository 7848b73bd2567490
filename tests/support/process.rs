//! Time limits on the processes that tests start, so that a deadlock fails its test and does not hang the suite.

use std::io::Read;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

/// How long a test waits for anything. Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A child process that cannot hold a test up for longer than its limit.
pub struct Process {
    shared: Arc<Shared>,
}

struct Shared {
    child: Mutex<Child>,
    limit: Duration,
    /// When the call that is now waiting on the process began.
    blocked_since: Mutex<Option<Instant>>,
}

impl Process {
    pub fn new(child: Child, limit: Duration) -> Self {
        let shared = Arc::new(Shared { child: Mutex::new(child), limit, blocked_since: Mutex::new(None) });
        let watched = Arc::downgrade(&shared);
        thread::spawn(move || kill_when_overdue(&watched));
        Self { shared }
    }

    pub fn id(&self) -> u32 {
        self.shared.child.lock().unwrap().id()
    }

    pub fn kill(&self) {
        self.shared.child.lock().unwrap().kill().unwrap();
    }

    /// Makes a call that the process can block, such as a write to its input. Past the limit, another thread kills
    /// the process, which ends the call. The call itself stays on this thread, so benchmarks measure no handover.
    pub fn with_limit<T>(&self, call: impl FnOnce() -> T) -> T {
        *self.shared.blocked_since.lock().unwrap() = Some(Instant::now());
        let result = call();
        *self.shared.blocked_since.lock().unwrap() = None;
        result
    }

    /// Waits for the process to end. If it does not end in time, kills it and returns `None`.
    pub fn wait(&self, limit: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + limit;
        let mut child = self.shared.child.lock().unwrap();
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait().unwrap() {
                return Some(status);
            }
            thread::sleep(Duration::from_millis(1));
        }
        _ = child.kill();
        _ = child.wait();
        None
    }
}

fn kill_when_overdue(watched: &Weak<Shared>) {
    loop {
        thread::sleep(Duration::from_secs(1));
        let Some(shared) = watched.upgrade() else { return };
        let blocked_since = *shared.blocked_since.lock().unwrap();
        if blocked_since.is_some_and(|start| start.elapsed() > shared.limit) {
            _ = shared.child.lock().unwrap().kill();
        }
    }
}

/// Like `Command::output`, but panics if the command does not end within the limit.
pub fn output_within(limit: Duration, command: &mut Command) -> std::process::Output {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let stdout = read_in_background(child.stdout.take().unwrap());
    let stderr = read_in_background(child.stderr.take().unwrap());
    let Some(status) = Process::new(child, limit).wait(limit) else {
        panic!("{command:?} did not end within {limit:?}");
    };
    let still_open = "a process that the command started keeps its output open";
    let stdout = stdout.recv_timeout(limit).expect(still_open);
    let stderr = stderr.recv_timeout(limit).expect(still_open);
    std::process::Output { status, stdout, stderr }
}

fn read_in_background(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).unwrap();
        _ = sender.send(bytes);
    });
    receiver
}
