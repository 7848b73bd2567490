//! Keeps the files that the user's flags make a compiler write out of the user's tree.
//!
//! No list of the flags that write can be complete, so this works the other way round. The compiler runs in a
//! scratch folder, and only the flags that are known to read keep their way to the project. Any other path among the
//! flags is moved into the scratch folder, with a copy of the file if there is one. A flag that reads it then
//! still works, and a flag that writes it changes only the copy.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::source_paths::{SourcePaths, marked};
use crate::inputs::Recorder;

/// What the value of a flag is.
#[derive(Clone, Copy)]
enum Value {
    /// Not a path, though it may look like one.
    Text,
    /// `OLD=NEW`, for the paths in `__FILE__`.
    MacroPrefixMap,
    HeaderFolder,
    /// A file that is looked for along a search path if it is not in the project's folder.
    Header,
    InputFolder,
    /// Such as a plugin. It is looked for as a header is.
    InputFile,
    ResponseFile,
    Output,
}

/// A name comes before any other name that starts it. One without `=` may have its value in the next argument.
const KNOWN_FLAGS: [(Value, &str); 8] = [
    (
        Value::Text,
        "-D -U --define-macro= -ffile-prefix-map= -fdebug-prefix-map= -fcoverage-prefix-map= -iwithprefixbefore \
         -iwithprefix -iwithsysroot -iframeworkwithsysroot --system-header-prefix= -I= -imultilib -imultiarch",
    ),
    (Value::MacroPrefixMap, "-fmacro-prefix-map="),
    (
        Value::HeaderFolder,
        "-I -isystem-after -isystem -iquote -idirafter -iprefix -cxx-isystem --include-directory-after= \
         --include-directory-after --include-directory= --include-directory --embed-dir=",
    ),
    (
        Value::InputFolder,
        "-isysroot -iframework -stdlib++-isystem --sysroot= --sysroot -resource-dir= -resource-dir \
         -fprebuilt-module-path= -F -B -L --library-path= --library-path --gcc-toolchain= -gcc-toolchain \
         --gcc-install-dir= -iplugindir=",
    ),
    (
        Value::InputFile,
        "-include-pch -ivfsoverlay -fmodule-map-file= -fplugin= -fpass-plugin= -fuse-ld= --ld-path= -specs= --specs=",
    ),
    (Value::Header, "-include --include= --include -imacros --imacros= --imacros"),
    (Value::ResponseFile, "@ --config= --config"),
    (Value::Output, "-MF -MJ -o"),
];

/// Each hands the next argument to another part of the compiler.
const FORWARDERS: [&str; 5] = ["-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-mllvm"];
/// Each does the same for a list with commas.
const LIST_FORWARDERS: [&str; 3] = ["-Wp,", "-Wa,", "-Wl,"];

/// Response files may name each other in a circle.
const MAX_RESPONSE_FILES: usize = 64;

/// Turns flags for a compiler that runs in `project` into arguments for one that runs in `scratch`.
pub fn confine(flags: &[String], project: &Path, scratch: &Path, recorder: &Recorder) -> io::Result<Vec<String>> {
    Confiner::new(scratch, SourcePaths::default(), recorder).confine(flags, project)
}

/// Does the same for several lists of flags, each with its own folder.
pub struct Confiner<'a> {
    pub sources: SourcePaths<'a>,
    project: &'a Path,
    scratch: &'a Path,
    recorder: &'a Recorder<'a>,
    /// Set when the last argument was a flag whose value comes next.
    awaited: Option<Value>,
    /// How many response files have been read.
    expanded: usize,
    /// How many paths have been moved into the scratch folder.
    moved: usize,
}

impl<'a> Confiner<'a> {
    pub fn new(scratch: &'a Path, sources: SourcePaths<'a>, recorder: &'a Recorder<'a>) -> Confiner<'a> {
        Confiner { sources, project: scratch, scratch, recorder, awaited: None, expanded: 0, moved: 0 }
    }

    pub fn confine(&mut self, flags: &[String], project: &'a Path) -> io::Result<Vec<String>> {
        self.project = project;
        self.sources.add_folder(project);
        let mut arguments = Vec::new();
        self.rewrite_all(flags, &mut arguments)?;
        Ok(arguments)
    }

    fn rewrite_all(&mut self, flags: &[String], rewritten: &mut Vec<String>) -> io::Result<()> {
        for flag in flags {
            if FORWARDERS.contains(&flag.as_str()) {
                rewritten.push(flag.clone());
            } else if let Some(forwarder) = LIST_FORWARDERS.iter().find(|forwarder| flag.starts_with(*forwarder)) {
                let items: Vec<String> = flag[forwarder.len()..].split(',').map(str::to_owned).collect();
                let mut new_items = Vec::new();
                self.rewrite_all(&items, &mut new_items)?;
                rewritten.push(format!("{forwarder}{}", new_items.join(",")));
            } else {
                self.rewrite(flag, rewritten)?;
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, argument: &str, rewritten: &mut Vec<String>) -> io::Result<()> {
        let (name, kind, value) = match (self.awaited.take(), known_flag(argument)) {
            (Some(kind), _) => ("", kind, argument),
            (None, Some((name, kind))) => (name, kind, &argument[name.len()..]),
            (None, None) => ("", Value::Output, argument),
        };
        if value.is_empty() && !name.is_empty() && !name.ends_with('=') {
            self.awaited = Some(kind);
            if !matches!(kind, Value::ResponseFile) {
                rewritten.push(argument.to_owned());
            }
            return Ok(());
        }
        let value = match kind {
            Value::Text => value.to_owned(),
            Value::MacroPrefixMap => {
                self.sources.add_users_map(self.project, value);
                value.to_owned()
            }
            Value::Header | Value::InputFile if !self.recorder.kind(&self.project.join(value)).is_file() => {
                value.to_owned()
            }
            Value::HeaderFolder => self.sources.folder(self.project, Path::new(value)),
            Value::Header => self.sources.file(self.project, Path::new(value)),
            Value::InputFolder => marked(self.project).join(value).display().to_string(),
            Value::InputFile => {
                self.recorder.stamp(&self.project.join(value));
                marked(self.project).join(value).display().to_string()
            }
            Value::ResponseFile => return self.expand(name, value, rewritten),
            Value::Output => self.with_paths_moved(value)?,
        };
        rewritten.push(format!("{name}{value}"));
        Ok(())
    }

    fn expand(&mut self, flag: &str, name: &str, rewritten: &mut Vec<String>) -> io::Result<()> {
        let file = self.project.join(name);
        self.expanded += 1;
        let content = if self.expanded <= MAX_RESPONSE_FILES { self.recorder.content(&file).ok() } else { None };
        let Some(content) = content else {
            // The compiler says what is wrong with it, or finds a configuration among its own.
            let flag = if flag == "@" { "@" } else { "--config=" };
            rewritten.push(format!("{flag}{}", self.moved_path(name)?));
            return Ok(());
        };
        let folder = file.parent().unwrap_or(self.project).to_string_lossy();
        let text = encoding_rs::UTF_8.decode(&content).0.replace('\r', "").replace("<CFGDIR>", &folder);
        let unbalanced = || io::Error::new(io::ErrorKind::InvalidData, format!("{name} has an unclosed quote"));
        self.rewrite_all(&shlex::split(&text).ok_or_else(unbalanced)?, rewritten)
    }

    /// For an argument such as `PATH`, `-fNAME=PATH` or `-fNAME=KEY=PATH`.
    fn with_paths_moved(&mut self, argument: &str) -> io::Result<String> {
        let mut parts = Vec::new();
        let mut rest = argument;
        // Once a path has begun, an `=` is part of it.
        while let Some((part, after)) = rest.split_once('=').filter(|(part, _)| is_plain_name(part)) {
            parts.push(part.to_owned());
            rest = after;
        }
        parts.push(if rest.starts_with('-') { rest.to_owned() } else { self.moved_path(rest)? });
        Ok(parts.join("="))
    }

    /// A plain name stays as it is, since it may be no path at all, and leads into the scratch folder anyway.
    fn moved_path(&mut self, path: &str) -> io::Result<String> {
        if path.is_empty() {
            return Ok(String::new());
        }
        let original = self.project.join(path);
        let mut moved = PathBuf::from(path);
        if !is_plain_name(path) {
            self.moved += 1;
            let folder = PathBuf::from(format!("moved-{}", self.moved));
            fs::create_dir_all(self.scratch.join(&folder))?;
            moved = folder.join(moved.file_name().unwrap_or_default());
        }
        if original.is_dir() {
            fs::create_dir_all(self.scratch.join(&moved))?;
        } else if original.is_file() {
            fs::write(self.scratch.join(&moved), self.recorder.content(&original)?)?;
        }
        Ok(moved.display().to_string())
    }
}

fn known_flag(argument: &str) -> Option<(&'static str, Value)> {
    for (kind, names) in KNOWN_FLAGS {
        if let Some(name) = names.split(' ').find(|name| argument.starts_with(name)) {
            return Some((name, kind));
        }
    }
    None
}

fn is_plain_name(text: &str) -> bool {
    let mut components = Path::new(text).components();
    matches!((components.next(), components.next()), (Some(Component::Normal(name)), None) if name == text)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// The project has `f.rsp`, `data/p.prof` and `k.h`, and stands in `expected` as `P`.
    #[track_caller]
    fn check(flags: &str, expected: &str) -> tempfile::TempDir {
        let [project, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::create_dir(project.path().join("data")).unwrap();
        for (name, text) in [("f.rsp", "\u{feff}-Idata\r\n-MJ/x/y.json"), ("data/p.prof", "profile"), ("k.h", "")] {
            fs::write(project.path().join(name), text).unwrap();
        }
        let flags = shlex::split(flags).unwrap();
        let arguments =
            Recorder::unrecorded(|recorder| confine(&flags, project.path(), scratch.path(), recorder)).unwrap();
        let shown = arguments.join(" ");
        assert_eq!(shown.replace(&*project.path().to_string_lossy(), "P"), expected);
        scratch
    }

    #[test]
    fn inputs_keep_their_way_to_the_project() {
        check(
            "-Idata -I /usr/x -isystem ../s --sysroot=sdk",
            "-IP/./data -I /usr/x -isystem P/./../s --sysroot=P/./sdk",
        );
        check("-include k.h -includestdio.h", "-include P/./k.h -includestdio.h");
        check("-Xclang -include -Xclang k.h -Wl,-L,data", "-Xclang -include -Xclang P/./k.h -Wl,-L,P/./data");
        check("-O2 -std=c11 -D A=/x/y -DB=../z -x c", "-O2 -std=c11 -D A=/x/y -DB=../z -x c");
    }

    #[test]
    fn every_other_path_leads_into_the_scratch_folder() {
        check("-ftime-trace=t.json -ftime-trace=/a=b/t.json", "-ftime-trace=t.json -ftime-trace=moved-1/t.json");
        check("--serialize-diagnostics ../d.dia -fnew=..", "--serialize-diagnostics moved-1/d.dia -fnew=moved-2/");
        check("-Wl,-Map=/x/m,--reproduce,a/r", "-Wl,-Map=moved-1/m,--reproduce,moved-2/r");
        check("@f.rsp --config ./f.rsp", "-IP/./data -MJmoved-1/y.json -IP/./data -MJmoved-2/y.json");
    }

    #[test]
    fn a_file_that_an_unknown_flag_names_is_copied() {
        let scratch = check("-fprofile-use=data/p.prof", "-fprofile-use=moved-1/p.prof");
        assert_eq!(fs::read_to_string(scratch.path().join("moved-1/p.prof")).unwrap(), "profile");
    }
}
