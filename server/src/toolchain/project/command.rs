//! Runs the commands of `irlens.toml`'s `[link]` in a copy of the project: the build, and the steps after it.

use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::{Command, Output};

use super::Stage;
use super::copy::ProjectCopy;
use crate::base::paths::folder_of;
use crate::config::LinkStep;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::rust::{TIMEOUTS_FOR_DEPENDENCIES, without_dots};
use crate::toolchain::{Job, Relocation};

pub struct CommandRunner<'a> {
    copy: ProjectCopy,
    /// The user's folder of `irlens.toml`.
    root: PathBuf,
    job: &'a Job<'a>,
}

/// They would send cargo's output, or a change that git makes, to the user's own folders.
const WITHHELD_VARIABLES: [&str; 6] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
];
/// How many of its last lines a failed command shows of each stream.
const SHOWN_LINES: usize = 15;

impl<'a> CommandRunner<'a> {
    pub fn new(relocation: Option<&Relocation>, job: &'a Job<'a>) -> Result<Self, BuildError> {
        let source = job.config.folder().expect("only an irlens.toml names commands");
        let root = relocation.map_or_else(|| source.to_owned(), |moved| moved.to_original(source));
        let outputs = Vec::from_iter(job.config.link.outputs.iter().map(|output| without_dots(&root.join(output))));
        Ok(Self { copy: ProjectCopy::new(source, &outputs, relocation, job)?, root, job })
    }

    pub fn copy_root(&self) -> &Path {
        &self.copy.tree
    }

    /// Runs `link.command`, and reads each of its outputs.
    pub fn build<T>(&self, read: &dyn Fn(&Path) -> T) -> Result<Vec<Stage<T>>, BuildError> {
        let link = &self.job.config.link;
        let command = link.command.as_deref().unwrap_or_default();
        self.run(command, command)?;
        let mut stages = Vec::new();
        for output in &link.outputs {
            let path = without_dots(&self.root.join(output));
            let place = self.require_made(&path, command)?;
            stages.push(Stage { path, step: None, file: read(&place) });
        }
        Ok(stages)
    }

    /// Puts a file that was linked elsewhere where the user's own build has it.
    pub fn bring_in(&self, file: &Path, path: &Path) -> Result<(), BuildError> {
        let place = self.copy.path_of(path);
        self.copy.clear(&place).and_then(|()| fs::copy(file, place)).map_err(|error| self.job.cache.unusable(error))?;
        Ok(())
    }

    /// Adds a stage for each step to that of the linker. Returns the last file, in the copy.
    pub fn run_steps<T>(
        &self,
        stages: &mut Vec<Stage<T>>,
        read: &dyn Fn(&Path) -> T,
        warnings: &mut Vec<String>,
    ) -> Result<PathBuf, BuildError> {
        let mut path = stages[0].path.clone();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        for step in &self.job.config.link.steps {
            let content = |path: &Path| fs::read(self.copy.path_of(path)).ok();
            let before = content(&path);
            path = self.run_step(step, &path, &name)?;
            if step.output.is_none() && content(&path) == before {
                warnings.push(format!(
                    "`{}` left {} as it was. If it makes another file, name that with the step's key `output`",
                    step.command,
                    path.file_name().unwrap_or_default().display()
                ));
            }
            let program = step.command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
            let program = program.rsplit(['/', '\\']).next().map(str::to_owned);
            stages.push(Stage { path: path.clone(), step: program, file: read(&self.copy.path_of(&path)) });
        }
        Ok(self.copy.path_of(&path))
    }

    /// `input` and the result are the user's paths.
    fn run_step(&self, step: &LinkStep, input: &Path, name: &str) -> Result<PathBuf, BuildError> {
        let unusable = |error| self.job.cache.unusable(error);
        let output = match &step.output {
            Some(output) => without_dots(&self.root.join(output.to_string_lossy().replace("{name}", name))),
            None => input.to_owned(),
        };
        // Not every program can write to the file that it reads.
        let mut written = output.clone();
        if output == input && step.command.contains("{output}") {
            written.set_file_name(format!("irlens-{}", input.file_name().unwrap_or_default().display()));
        }
        if written != input {
            self.copy.clear(&self.copy.path_of(&written)).map_err(unusable)?;
        }
        let line = fill_in(&step.command, "{name}", name);
        let line = fill_in(&line, "{input}", &self.copy.path_of(input).to_string_lossy());
        let line = fill_in(&line, "{output}", &self.copy.path_of(&written).to_string_lossy());
        self.run(&line, &step.command)?;
        let place = self.require_made(&written, &step.command)?;
        fs::rename(place, self.copy.path_of(&output)).map_err(unusable)?;
        Ok(output)
    }

    /// `as_written` is the command as `irlens.toml` has it.
    fn run(&self, line: &str, as_written: &str) -> Result<(), BuildError> {
        let mut command = shell(line);
        command.current_dir(self.copy.path_of(&self.root)).env("GIT_CEILING_DIRECTORIES", &self.copy.tree);
        for variable in WITHHELD_VARIABLES {
            command.env_remove(variable);
        }
        let output = self.job.run_within(self.job.config.build_timeout() * TIMEOUTS_FOR_DEPENDENCIES, &mut command)?;
        if output.status.success() {
            return Ok(());
        }
        let tree = format!("{}{MAIN_SEPARATOR_STR}", self.copy.tree.display());
        let said = last_lines(&output).replace(&tree, MAIN_SEPARATOR_STR);
        Err(Failure::new(format!("`{as_written}` ended with {}{said}", output.status)).into())
    }

    /// The place in the copy of a file that a command should have made.
    fn require_made(&self, path: &Path, command: &str) -> Result<PathBuf, BuildError> {
        let place = self.copy.path_of(path);
        // Behind a link that leads out of the copy, a step would change the user's file.
        if dunce::canonicalize(&place).is_ok_and(|real| real.is_file() && real.starts_with(&self.copy.tree)) {
            return Ok(place);
        }
        let shown = path.strip_prefix(&self.root).unwrap_or(path).display();
        let beside = Vec::from_iter(fs::read_dir(folder_of(&place)).into_iter().flatten().flatten());
        let mut similar = Vec::new();
        for entry in
            beside.iter().filter(|entry| path.extension().is_some() && entry.path().extension() == path.extension())
        {
            similar.push(entry.file_name().display().to_string());
        }
        similar.sort();
        let hint = if similar.is_empty() { String::new() } else { format!("; that folder has {}", similar.join(", ")) };
        Err(Failure::new(format!("`{command}` did not make {shown} in irlens's copy of the project{hint}")).into())
    }
}

/// A careful user puts the placeholder in quotes, and ours must then take the place of those.
fn fill_in(line: &str, placeholder: &str, word: &str) -> String {
    let mut line = line.to_owned();
    for quote in ['"', '\''] {
        line = line.replace(&format!("{quote}{placeholder}{quote}"), placeholder);
    }
    line.replace(placeholder, &quoted(word))
}

/// A linker's own words often come before the line that says `error`, and ninja prints them on standard output.
fn last_lines(output: &Output) -> String {
    let mut said = String::new();
    for stream in [&output.stdout, &output.stderr] {
        let text = String::from_utf8_lossy(stream);
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        for line in &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
            said += &format!("\n  {line}");
        }
    }
    said
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    // A command may have several lines. They may end as on Windows, and the first that fails ends it.
    command.args(["-ec", &line.replace("\r\n", "\n")]);
    command
}

#[cfg(unix)]
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

#[cfg(windows)]
fn quoted(word: &str) -> String {
    format!("\"{word}\"")
}
