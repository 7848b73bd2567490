//! Which target each language gets in a folder, and why. Nothing is compiled to find out.

use std::io::{self, Write};
use std::path::Path;

use console::style;
use serde::Serialize;

use crate::analysis::Builder;
use crate::base::cancel::Cancel;
use crate::base::escape::printable;
use crate::base::paths::real_path;
use crate::config::Target;
use crate::inputs::Recorder;
use crate::model::TargetOrigin;
use crate::toolchain::{ChosenTarget, TargetCompiler};

#[derive(Default, Serialize)]
pub struct LanguageTarget {
    language: &'static str,
    /// These three are null if not even the project's settings can be read.
    target: Option<Target>,
    origin: Option<&'static str>,
    reason: Option<String>,
    /// These two are null if there is a `problem`.
    triple: Option<String>,
    compiler: Option<String>,
    problem: Option<String>,
}

/// Each language, and the name of a file that stands for its sources.
const LANGUAGES: [(&str, &str); 3] = [("C", "irlens.c"), ("C++", "irlens.cpp"), ("Rust", "irlens.rs")];

impl LanguageTarget {
    pub fn find_all(builder: &Builder, folder: &Path, is_named_by_option: bool) -> Vec<Self> {
        let mut found = Vec::new();
        for (language, name) in LANGUAGES {
            let source = real_path(folder).join(name);
            let of_file = Recorder::unrecorded(|recorder| Self::find(builder, &source, is_named_by_option, recorder));
            found.push(Self { language, ..of_file });
        }
        found
    }

    fn find(builder: &Builder, source: &Path, is_named_by_option: bool, recorder: &Recorder) -> Self {
        let cancel = &Cancel::default();
        let usable = builder.with_target(source, recorder, cancel, |toolchains, chosen, recorder| {
            Ok((chosen.clone(), toolchains.compiler_for(source, &chosen.target, recorder, cancel)?))
        });
        let mut found = Self::default();
        let toolchains = builder.toolchains().ok();
        let chosen = match usable {
            Ok((chosen, TargetCompiler { compiler, triple })) => {
                (found.compiler, found.triple) = (Some(compiler), Some(triple));
                Some(chosen)
            }
            Err(error) => {
                found.problem = Some(error.to_string());
                toolchains.and_then(|toolchains| toolchains.target_for(source, recorder, cancel).ok())
            }
        };
        let Some(ChosenTarget { target, origin }) = chosen else { return found };
        let (origin, reason) = match origin {
            TargetOrigin::Named if is_named_by_option => ("named", "--target names it".to_owned()),
            TargetOrigin::Named => ("named", "irlens.toml names it".to_owned()),
            TargetOrigin::MeantForWasm => {
                let sign = toolchains.and_then(|toolchains| toolchains.sign_of_wasm(source, recorder, cancel).ok()?);
                ("meant_for_wasm", sign.unwrap_or("the project is meant for WebAssembly").to_owned())
            }
            TargetOrigin::Default => ("default", "no target is named".to_owned()),
            TargetOrigin::Fallback { reason } => ("fallback", format!("no target is named, and {reason}")),
        };
        Self { target: Some(target), origin: Some(origin), reason: Some(reason), ..found }
    }
}

pub fn write_text(out: &mut dyn Write, targets: &[LanguageTarget]) -> io::Result<()> {
    writeln!(out, "\nTargets in this folder:")?;
    for LanguageTarget { language, target, reason, triple, compiler, problem, .. } in targets {
        let mut line = target.as_ref().map_or_else(|| "unknown".to_owned(), Target::to_string);
        if let (Some(triple), Some(compiler)) = (triple, compiler) {
            line += &format!(" ({triple}, {compiler})");
        }
        if let Some(reason) = reason {
            line += &format!(", because {reason}");
        }
        writeln!(out, "{language:4}  {}", printable(&line))?;
        if let Some(problem) = problem {
            writeln!(out, "      {} {}", style("problem:").red(), printable(problem))?;
        }
    }
    Ok(())
}
