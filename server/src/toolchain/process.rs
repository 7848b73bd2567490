//! Running a child so that it, and all that it starts, ends when we want it to or when we do.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::error::{BuildError, Unavailable};
use crate::base::cancel::Cancel;
use crate::base::escape::printable;

impl Cancel {
    pub(super) fn check(&self) -> Result<(), BuildError> {
        if self.is_cancelled() { Err(BuildError::Cancelled) } else { Ok(()) }
    }
}

/// Runs a command to its end. An exit status other than 0 is not an error here.
pub(super) fn run(command: &mut Command, timeout: Duration, cancel: &Cancel) -> Result<Output, BuildError> {
    cancel.check()?;
    let output = supervise(command, timeout, cancel).map_err(|error| {
        let program = command.get_program().display();
        Unavailable::new(
            "cannot start the compiler",
            format!("cannot run {program}: {error}. Check that it is installed and executable"),
        )
    })?;
    cancel.check()?;
    output.ok_or(BuildError::TimedOut(timeout))
}

/// A line for the log: how a command ended, how long it took, and the command as a shell would take it.
pub(super) fn account(command: &Command, duration: Duration, result: &Result<Output, BuildError>) -> String {
    let ending = match result {
        Ok(output) if output.status.success() => "succeeded".to_owned(),
        Ok(output) => format!("ended with {}", output.status),
        Err(BuildError::Cancelled) => "was cancelled".to_owned(),
        Err(BuildError::TimedOut(_)) => "timed out".to_owned(),
        Err(_) => "could not start".to_owned(),
    };
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    let line = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
    format!("a command {ending} after {} ms: {}", duration.as_millis(), printable(&line))
}

/// Gives nothing if the child had to be ended.
fn supervise(command: &mut Command, timeout: Duration, cancel: &Cancel) -> io::Result<Option<Output>> {
    // Files, unlike pipes, need no reader and cannot be held open against us by a stray daemon.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut child, group) = Group::spawn(command)?;
    #[cfg(unix)]
    if cancel.gives_way() {
        group.lower_priority();
    }
    let done = AtomicBool::new(false);
    let (status, in_time) = thread::scope(|scope| {
        let timer = scope.spawn(|| {
            cancel.wait(timeout, &done);
            let in_time = done.load(Ordering::Relaxed);
            group.end(in_time);
            in_time
        });
        let status = child.wait();
        cancel.finish(&done);
        (status, timer.join().is_ok_and(|in_time| in_time))
    });
    if !in_time {
        return Ok(None);
    }
    Ok(Some(Output { status: status?, stdout: read_back(stdout)?, stderr: read_back(stderr)? }))
}

fn read_back(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A process group, led by a shell that kills it when our end of a pipe closes.
///
/// The kernel closes that pipe however we die. A parent-death signal would reach cargo, but not
/// the compilers and build scripts below it.
#[cfg(unix)]
struct Group {
    leader: Child,
}

#[cfg(unix)]
impl Group {
    fn spawn(command: &mut Command) -> io::Result<(Child, Group)> {
        use std::os::unix::process::CommandExt;
        let leader = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = Group { leader };
        Ok((command.process_group(group.leader.id() as i32).spawn()?, group))
    }

    /// As `nice` does. If that fails, the programs only run as they would have.
    fn lower_priority(&self) {
        use rustix::process::{Pid, getpriority_process, setpriority_pgrp};
        const NICENESS: i32 = 10;
        if let Ok(own) = getpriority_process(None) {
            _ = setpriority_pgrp(Some(Pid::from_child(&self.leader)), own + NICENESS);
        }
    }

    /// Also after a normal end, since the child may have left others behind.
    fn end(mut self, _child_has_ended: bool) {
        drop(self.leader.stdin.take());
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.leader.wait();
    }
}

#[cfg(not(unix))]
struct Group {
    child: u32,
}

#[cfg(not(unix))]
impl Group {
    fn spawn(command: &mut Command) -> io::Result<(Child, Group)> {
        let child = command.spawn()?;
        let group = Group { child: child.id() };
        Ok((child, group))
    }

    fn end(self, child_has_ended: bool) {
        if !child_has_ended {
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.child.to_string()]).output();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(1000);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn output_and_status_come_back_and_input_is_empty() {
        let mut command = shell("cat; echo out; echo err >&2; exit 3");
        let output = run(&mut command, LONG, &Cancel::default()).unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!((&*output.stdout, &*output.stderr), (&b"out\n"[..], &b"err\n"[..]));
    }

    #[test]
    fn a_timeout_ends_the_child() {
        let timeout = Duration::from_millis(10);
        let result = run(&mut shell("sleep 1000"), timeout, &Cancel::default());
        assert_eq!(result, Err(BuildError::TimedOut(timeout)));
    }

    #[test]
    fn grandchildren_end_with_the_child() {
        // The grandchild holds a named pipe open, so reading it ends when the grandchild does.
        let check = |last_step: &str, cancels: bool| {
            let folder = tempfile::tempdir().unwrap();
            let cancel = Cancel::default();
            run(shell("mkfifo pipe").current_dir(&folder), LONG, &cancel).unwrap();
            let mut command = shell(&format!("exec 3>pipe; sleep 1000 & {last_step}"));
            thread::scope(|scope| {
                let child = scope.spawn(|| run(command.current_dir(&folder), LONG, &cancel));
                let mut pipe = File::open(folder.path().join("pipe")).unwrap();
                if cancels {
                    cancel.cancel();
                }
                pipe.read_to_end(&mut Vec::new()).unwrap();
                assert_eq!(child.join().unwrap().err(), cancels.then_some(BuildError::Cancelled));
            });
        };
        check("wait", true);
        check("exit", false);
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = run(&mut Command::new("/no/such/cc"), LONG, &Cancel::default()).unwrap_err();
        assert!(error.to_string().starts_with("cannot run /no/such/cc: "), "{error}");
    }
}
