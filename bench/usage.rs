//! What a running server uses of Linux's processors and memory.

use std::fs;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::Client;
use crate::support::process::PATIENCE;

/// A server is idle once it has started no process and used next to no CPU for this long.
const QUIET: Duration = Duration::from_millis(300);
const IDLE_CPU_MS: f64 = 0.5;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(5);

pub struct Usage {
    pub cpu_ms: f64,
    /// Of resident memory, since the server started.
    pub peak_mb: f64,
    /// The most that were seen at once.
    pub threads: usize,
}

/// From the start of `work` until the server is idle again, so that what follows an answer counts too. The compilers
/// that it starts do not count.
pub fn measure(client: &mut Client, work: impl FnOnce(&mut Client)) -> Usage {
    let server = client.server_id();
    let before = cpu_ms(server);
    let (running, ended) = mpsc::channel::<()>();
    let sampler = thread::spawn(move || {
        let mut most = status_field(server, "Threads:");
        while ended.recv_timeout(SAMPLE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            most = most.max(status_field(server, "Threads:"));
        }
        most
    });
    work(client);
    settle(client);
    drop(running);
    Usage {
        cpu_ms: cpu_ms(server) - before,
        peak_mb: status_field(server, "VmHWM:") as f64 * 1024.0 / 1e6,
        threads: sampler.join().unwrap(),
    }
}

/// Answers the server until it is idle, and drops what it has said.
pub fn settle(client: &mut Client) {
    let (server, start) = (client.server_id(), Instant::now());
    loop {
        let (before, was_waiting) = (cpu_ms(server), has_children(server));
        let end = Instant::now() + QUIET;
        while client.receive(end) {}
        client.unread.clear();
        if !was_waiting && !has_children(server) && cpu_ms(server) - before < IDLE_CPU_MS {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "the server does not fall idle");
    }
}

/// The process's own clock counts nanoseconds, and keeps those of threads that have ended. No file of `/proc` does both.
fn cpu_ms(process: u32) -> f64 {
    let mut clock = 0;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: each call only writes to the variable that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(process.cast_signed(), &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
    };
    assert!(is_read, "process {process} has no clock");
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// The CPU time of a process and of the children that it has waited for, in ticks of the clock.
pub fn cpu_ticks_with_children(process: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    // The fields `utime`, `stime`, `cutime` and `cstime`, counted from the end of the program's name.
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum()
}

fn status_field(process: u32, name: &str) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    value.trim().trim_end_matches(" kB").parse().unwrap()
}

fn has_children(process: u32) -> bool {
    let mut threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    // A thread may end before its file is read.
    threads.any(|thread| fs::read(thread.path().join("children")).is_ok_and(|children| !children.is_empty()))
}
