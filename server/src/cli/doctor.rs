//! `irlens doctor`

mod targets;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use console::style;

use super::inputs::TARGET_HELP;
use super::{write_json, write_results};
use crate::analysis::Builder;
use crate::base::escape::printable;
use crate::config::Target;
use crate::toolchain::{Finding, Settings, Status};
use targets::LanguageTarget;

#[derive(clap::Args)]
pub struct Arguments {
    /// How to print what was found
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Examine this compiler, as the editor does with the setting `clang.path`
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
    #[arg(long, help = TARGET_HELP)]
    target: Option<Target>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// A missing tool is no failure: few users need them all.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let folder = std::env::current_dir().context("cannot find the working directory")?;
    let settings = Settings { clang: arguments.clang.clone(), target: arguments.target.clone(), ..Settings::default() };
    let builder = Builder::new(settings);
    let findings = builder.toolchains()?.doctor(&folder)?;
    let targets = LanguageTarget::find_all(&builder, &folder, arguments.target.is_some());
    write_results(|out| match arguments.format {
        Format::Text => write_text(out, &findings).and_then(|()| targets::write_text(out, &targets)),
        Format::Json => write_json(
            out,
            &serde_json::json!({ "version": crate::model::JSON_VERSION, "tools": findings, "targets": targets }),
        ),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    writeln!(
        out,
        "irlens {}. You need only the tools for your own languages. Binaries and WebAssembly text need none.\n",
        env!("CARGO_PKG_VERSION")
    )?;
    let width = findings.iter().map(|finding| finding.tool.len()).max().unwrap_or(0);
    for Finding { tool, status } in findings {
        match status {
            Status::Found { path, detail } => {
                let detail = detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
                let found = format!("{}{detail}", path.display());
                writeln!(out, "{}  {tool:width$}  {}", style("found  ").green(), printable(&found))?;
            }
            Status::Missing { problem, install } => {
                writeln!(out, "{}  {tool:width$}  {}", style("missing").red(), printable(problem))?;
                if let Some(command) = install {
                    writeln!(out, "         {:width$}  to get it: {}", "", style(command).bold())?;
                }
            }
        }
    }
    Ok(())
}
