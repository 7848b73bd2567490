//! Compiling a crate whose bodies are cut out, beside its real build.
//!
//! The real build holds the mirror. So the captured rustc command is replayed in a scratch folder that has copies of
//! the crate's own files and no links. Only the dependencies and what build scripts wrote are read where cargo left
//! them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{fs, io};

use super::arguments::{Arguments, CrateType};
use super::cargo_config::is_wasm;
use super::mirror::tree_in;
use super::replay::{pack_in_place_of_linking, read_objects, read_product};
use super::wrapper::RustcCall;
use super::{Crate, Driver, Pin, Plan, Product, keep};
use crate::base::paths::{folder_of, real_path};
use crate::toolchain::build::BuildInfo;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::links::{below, root_of};
use crate::toolchain::{Job, Variant, depfile};

pub struct PartialCrate {
    /// The build whose code is to be reproduced.
    pub variant: Variant,
    /// All that rustc reads of the user's files.
    pub files: Vec<PartialFile>,
    /// The symbols of functions that must not be inlined, however few callers are left to them.
    pub never_inlined: BTreeSet<String>,
    /// Whether each module is to be a codegen unit of its own. rustc would merge those of so small a crate.
    pub keeps_modules_apart: bool,
    /// Whether a library may be compiled as a module where that rarely changes its code. See [`Form::Module`].
    pub may_be_module: bool,
}

pub struct PartialFile {
    /// A real path.
    pub path: PathBuf,
    pub content: Vec<u8>,
    /// The functions whose bodies open on these lines get code even if nothing calls them.
    pub pins: BTreeMap<u32, Pin>,
}

/// What rustc is asked to make.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    AsCaptured,
    /// A `cdylib` in the place of a library. rustc then writes no metadata, and compiles only what the pins lead to,
    /// which saves a third of the time.
    Module,
}

/// A module needs an allocator and a panic handler, even if the library is `no_std`.
const LINK_TO_STD: &str = "\nextern crate std as irlens_std;\n";

/// The flags against inlining, which may be too many for a command line.
const FLAGS_FILE: &str = "flags";

impl Driver {
    pub(in crate::toolchain) fn build_partial(
        &self,
        root: &Path,
        krate: &Crate,
        partial: &PartialCrate,
        job: &Job,
    ) -> Result<Record<BuildInfo>, BuildError> {
        let plan = self.plan(root, krate, Product::Objects(partial.variant), None, job)?;
        let scratch = job.cache.scratch()?;
        let tree = tree_in(scratch.path());
        let (call, mirror_tree) = match krate {
            Crate::Lone => (plan.lone_call(plan.lone_command(job), &below(&tree, root)), None),
            Crate::Cargo(target) => {
                let workspace = self.workspace(&target.manifest, job)?;
                let folder = job.cache.unlocked_folder(&workspace.root);
                let call = self.cargo_build(&workspace, target, &plan, job)?.last_call(&folder);
                let call = call.ok_or_else(|| Failure::new("cargo has not yet run with these settings"))?;
                (moved(call, &tree_in(&folder), &tree), Some(tree_in(&folder)))
            }
        };
        PartialBuild { plan, partial, call, folder: scratch.path(), mirror_tree }.run(job)
    }
}

struct PartialBuild<'a> {
    plan: Plan<'a>,
    partial: &'a PartialCrate,
    call: RustcCall,
    /// It holds the tree of copies, and takes rustc's output.
    folder: &'a Path,
    mirror_tree: Option<PathBuf>,
}

impl PartialBuild<'_> {
    fn run(&self, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let arguments = Arguments::new(&self.call.command[1..], &self.plan.target.name);
        // That fails if the library has a panic handler of its own, or the target has no `std`.
        if self.suits_module(&arguments) {
            match self.compile(&arguments, Form::Module, job) {
                Err(BuildError::Failed(_)) => {}
                outcome => return outcome,
            }
        }
        self.compile(&arguments, Form::AsCaptured, job)
    }

    /// Machine code calls a function in another way once it is not exported. At the other levels of optimisation a
    /// library shares its instances of generics, and `lto` would start to apply.
    fn suits_module(&self, arguments: &Arguments) -> bool {
        self.partial.may_be_module
            && arguments.crate_type() == CrateType::Library
            && is_wasm(&arguments.target)
            && matches!(arguments.value_of("-Copt-level="), Some("2" | "3"))
            && arguments.value_of("-Clto").is_none()
    }

    fn compile(&self, arguments: &Arguments, form: Form, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        self.write_files(form).map_err(|error| job.cache.unusable(error))?;
        let start = Instant::now();
        let output = job.run(&mut self.command(arguments, form)?)?;
        if !output.status.success() {
            return Err(Failure::from_output("rustc", &output).into());
        }
        self.refuse_other_sources(job)?;
        let value = BuildInfo {
            compiler: format!("rustc {}", self.plan.rustc.version),
            target: arguments.target.clone(),
            compile_time: start.elapsed(),
            ..BuildInfo::default()
        };
        Ok(Record { value, bytes: read_objects(self.folder, arguments)? })
    }

    fn write_files(&self, form: Form) -> io::Result<()> {
        let root = real_path(self.plan.root);
        for file in &self.partial.files {
            let mut content = file.pinned_content();
            if form == Form::Module && file.path == root {
                content.extend(LINK_TO_STD.as_bytes());
            }
            let copy = below(&tree_in(self.folder), &file.path);
            fs::create_dir_all(folder_of(&copy))?;
            fs::write(copy, content)?;
        }
        let mut flags = String::new();
        for symbol in &self.partial.never_inlined {
            flags += &format!("-Cllvm-args=-force-attribute={symbol}:noinline\n");
            // LLVM aborts at a function that has both.
            flags += &format!("-Cllvm-args=-force-remove-attribute={symbol}:alwaysinline\n");
        }
        fs::write(self.folder.join(FLAGS_FILE), flags)?;
        fs::create_dir_all(&self.call.folder)
    }

    fn command(&self, arguments: &Arguments, form: Form) -> Result<Command, Failure> {
        let mut words = match form {
            Form::AsCaptured => arguments.for_measuring(),
            Form::Module => arguments.for_measuring_as_module(),
        };
        // The first two can name places that the real build writes to.
        let replaced = ["--emit=", "-Cincremental=", "--error-format="];
        words.retain(|word| !replaced.iter().any(|option| word.starts_with(option)));
        words.extend(["--emit=dep-info,link", "--error-format=short"].map(str::to_owned));
        if arguments.value_of("-Cincremental=").is_some() {
            words.push(format!("-Cincremental={}", self.folder.join("incremental").display()));
        }
        if self.partial.keeps_modules_apart && arguments.value_of("-Ccodegen-units=").is_none() {
            words.push("-Ccodegen-units=256".to_owned());
        }
        words.push(format!("@{}", self.folder.join(FLAGS_FILE).display()));
        let file_system_root = root_of(self.plan.root);
        for tree in self.mirror_tree.iter().chain([&tree_in(self.folder)]) {
            words.push(format!("--remap-path-prefix={}={}", tree.display(), file_system_root.display()));
        }
        let mut command = Command::new(&self.call.command[0]);
        command.current_dir(&self.call.folder).envs(self.call.variables.iter().cloned());
        command.args(words).args(self.plan.flag_against_merging()).arg("--out-dir").arg(self.folder);
        pack_in_place_of_linking(&mut command, self.folder)?;
        Ok(command)
    }

    /// A source that is named by its full path is not our copy, and may hold an older text. Such a path leads into the
    /// mirror if it starts at `CARGO_MANIFEST_DIR`, which stays as it is for the procedural macros that read files there.
    fn refuse_other_sources(&self, job: &Job) -> Result<(), Failure> {
        for file in depfile::files(&String::from_utf8_lossy(&read_product(self.folder, "d")?)) {
            let is_users = file.is_absolute() && !file.starts_with(job.cache.root());
            let is_in_mirror = self.mirror_tree.as_ref().is_some_and(|tree| file.starts_with(tree));
            if (is_users || is_in_mirror) && file.extension().is_some_and(|extension| extension == "rs") {
                return Err(Failure::in_file(&file, "it is included by its full path"));
            }
        }
        Ok(())
    }
}

/// The call for the same sources in another tree.
fn moved(mut call: RustcCall, from: &Path, to: &Path) -> RustcCall {
    let in_other_tree = |path: &Path| path.strip_prefix(from).map(|rest| to.join(rest)).ok();
    for argument in &mut call.command[1..] {
        if let Some(path) = in_other_tree(Path::new(argument)).filter(|_| argument.ends_with(".rs")) {
            *argument = path.display().to_string();
        }
    }
    call.folder = in_other_tree(&call.folder).unwrap_or_else(|| to.to_owned());
    call
}

impl PartialFile {
    fn pinned_content(&self) -> Vec<u8> {
        let Some(text) = str::from_utf8(&self.content).ok().filter(|_| !self.pins.is_empty()) else {
            return self.content.clone();
        };
        let keepers = keep::find_all(vec![text]).swap_remove(0);
        let pinned = keepers.iter().filter_map(|keeper| Some((keeper, *self.pins.get(&keeper.line)?)));
        keep::insert(text, pinned).into_bytes()
    }
}
