//! `irlens instrument`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::help;
use super::run::{Program, check_output};
use crate::base::escape::printable;
use crate::code::wasm::execute::{Host, instrument};

#[derive(clap::Args)]
#[command(after_help = help::INSTRUMENT)]
pub struct Arguments {
    #[command(flatten)]
    program: Program,
    /// Where to write the module that counts
    #[arg(short, long, value_name = "OUT", value_hint = clap::ValueHint::FilePath)]
    output: PathBuf,
}

pub fn run(Arguments { program, output }: &Arguments) -> anyhow::Result<ExitCode> {
    let subject = program.find(None)?;
    check_output(output, &subject)?;
    let within = program.function.as_deref().map(|name| subject.body_named(name)).transpose()?;
    subject.warnings(within).iter().for_each(|warning| super::print_warning(printable(warning)));
    let module =
        instrument(&subject.blocks, within, Host::Other).with_context(|| subject.path.display().to_string())?;
    std::fs::write(output, module)
        .with_context(|| format!("cannot write {}; name a file in a folder that you can write to", output.display()))?;
    Ok(ExitCode::SUCCESS)
}
