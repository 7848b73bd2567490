//! A clang that tests can watch, hold up and kill.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::Project;
use crate::tool;

pub const ONE: &str = "int f(int x) { return x + 1; }\n";
pub const TWO: &str = "int f(int x) { return (x + 1) ^ 5; }\n";
pub const ONE_LENS: &str = "2 blocks · 2 insts · 0 calls · 0 addr ops";
pub const TWO_LENS: &str = "2 blocks · 4 insts · 0 calls · 0 addr ops";

/// clang behind a script that logs each compile of `a.c`, and hangs with a child while a file `hang` exists.
/// It is killed, once, when it is given the argument that a file `die` holds.
pub fn with_watched_clang(configuration: &str) -> Project {
    let project =
        Project::new(&[("a.c", ONE), ("irlens.toml", &format!("{configuration}\n[clang]\npath = \"../clang\""))]);
    let script = format!(
        r#"#!/bin/sh
cd "$(dirname "$0")" && home=$PWD && cd - >/dev/null
if [ -e "$home/die" ]; then
  case " $* " in *" $(cat "$home/die") "*) rm "$home/die"; kill -s KILL $$; esac
fi
case "$*" in *a.c*)
  echo >>"$home/log"
  if [ -e "$home/hang" ]; then sleep 600 & echo $! >"$home/new" && mv "$home/new" "$home/child"; wait; fi
esac
exec '{}' "$@"
"#,
        tool("clang")
    );
    fs::write(project.beside("clang"), script).unwrap();
    fs::set_permissions(project.beside("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    project
}

pub fn compiles(project: &Project) -> usize {
    fs::read_to_string(project.beside("log")).unwrap_or_default().len()
}

/// The deadline is only so that a hang fails its test.
pub fn eventually<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn hanging_child(project: &Project) -> String {
    eventually(|| fs::read_to_string(project.beside("child")).ok()).trim().to_owned()
}

pub fn wait_for_the_end_of(process: &str) {
    eventually(|| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap().stdout;
        (state.is_empty() || state.starts_with(b"Z")).then_some(())
    });
}
