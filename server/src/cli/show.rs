//! `irlens show`

pub(super) mod find;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use serde::Serialize;

use super::inputs::{Inputs, Messages, TARGET_HELP, analyse, working_paths};
use super::rows::terminal_width;
use super::{FAILURE, help, print_error, write_json, write_results};
use crate::analysis::{AnalysedFile, InputKind, SourceTexts, findings_of};
use crate::base::escape::{printable, printable_path};
use crate::base::overlay::Overlay;
use crate::code::Cost;
use crate::config::Target;
use crate::language::Language;
use crate::model::Function;
use crate::render::{self, CostlyLine, Extent, FunctionView, Graph, TargetView};
use crate::report::{File, FunctionRow, Report};

#[derive(clap::Args)]
#[command(after_help = help::SHOW)]
pub struct Arguments {
    /// The file that holds the function: Rust, C or C++ source, WebAssembly, or a native binary
    file: PathBuf,
    /// The function's name, or the end of it, such as `next` for `Parser::next`. It may also be one instance of a generic, or func[INDEX] in WebAssembly
    function: String,
    /// Print everything: the listing however long it is, every instance, and all the statistics
    #[arg(long, conflicts_with_all = ["ir", "cfg", "beside"])]
    details: bool,
    /// Print only the listing: the instructions under their source lines
    #[arg(long)]
    ir: bool,
    /// Print only the control-flow graph, in Graphviz's DOT format
    #[arg(long, conflicts_with = "ir")]
    cfg: bool,
    /// Show a Rust function's MIR (rustc's intermediate form) instead of its compiled code
    #[arg(long, conflicts_with_all = ["beside", "no_build"])]
    mir: bool,
    /// How to print it. JSON has the statistics, the listing and the graph together
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// If several functions have the name, choose the one whose name is on this line
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    /// If several functions have the name, choose the one in this module or object of the file, counted from 0
    #[arg(long, value_name = "N")]
    module: Option<usize>,
    /// Start no compiler. Source then has code only if one of the `artifacts` of irlens.toml covers it
    #[arg(long)]
    no_build: bool,
    #[arg(long, help = TARGET_HELP)]
    target: Option<Target>,
    /// Show it for this target too, side by side and by source line
    #[arg(long, value_name = "TARGET", conflicts_with_all = ["ir", "cfg", "format", "no_build"])]
    beside: Option<Target>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    path: &'a str,
    #[serde(flatten)]
    function: &'a FunctionRow,
    graph: &'a [Graph],
    costliest_lines: Vec<LineCost<'a>>,
    /// What it can do through its calls, in words.
    trails: Vec<String>,
}

#[derive(Serialize)]
struct LineCost<'a> {
    instance: &'a str,
    path: String,
    line: usize,
    #[serde(flatten)]
    cost: Cost,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.file.is_dir() {
        bail!("{} is a folder; name the file that holds the function", printable_path(&arguments.file));
    }
    if arguments.beside.is_some() && InputKind::of_named(&arguments.file).is_ok_and(|kind| kind != InputKind::Source) {
        bail!("--beside needs Rust, C or C++ source, since only that can be compiled for another target");
    }
    if arguments.mir && Language::of_file(&arguments.file, "") != Some(Language::Rust) {
        bail!("--mir needs Rust source, since only Rust has MIR");
    }
    let (file, listed) = measure(arguments, arguments.target.clone())?;
    let messages = Messages::of(std::slice::from_ref(&listed));
    let mut listed = listed.with_bodies(&file.analysis);
    let (position, function) = match find::find(&file.analysis, &listed, arguments) {
        Ok(found) => found,
        // A file that could not be read says nothing of its functions.
        Err(_) if listed.functions.is_empty() && !messages.errors.is_empty() => return Ok(messages.print()),
        Err(error) => {
            messages.print();
            return Err(error);
        }
    };
    if let Some(target) = &arguments.beside {
        return show_beside(arguments, target, &file, &function, messages);
    }
    listed.functions = vec![listed.functions.swap_remove(position)];
    for instance in function.instances() {
        instance.body.prepare_call_graph();
    }

    let is_json = arguments.format == Format::Json;
    let extent = if arguments.ir || arguments.cfg || is_json {
        Extent::ListingOnly
    } else if arguments.details {
        Extent::Everything
    } else {
        Extent::Brief
    };
    let overlay = Overlay::default();
    let mut texts = SourceTexts::new(&file.text, &overlay).measured_from(&file.path);
    let mut view = if arguments.mir {
        FunctionView::of_mir(&function, &file.analysis, &mut texts, extent)
    } else {
        FunctionView::new(&function, &file.analysis, &mut texts, extent, None)
    };
    if extent != Extent::ListingOnly {
        view.add_weval_log(&file.path, &file.text, &file.analysis, &function);
    }
    if extent == Extent::Everything {
        view.add_glossary();
    }
    let reason = listed.functions[0].reason.clone();
    if is_json {
        listed.functions[0].keep_instances(|name| function.instances().iter().any(|instance| *instance.name == *name));
        let findings = findings_of(&function, &file.text).filter(|_| listed.functions[0].counts.is_some());
        let trails = findings.as_ref().map(|findings| render::trail_lines(&function, findings)).unwrap_or_default();
        listed.functions[0].findings = findings.map(Box::new);
        write_document(Report::new(vec![listed], &[]), &view, trails)?;
    } else if !arguments.cfg {
        write_results(|out| out.write_all(view.text().as_bytes()))?;
    } else if !view.graphs.is_empty() {
        write_results(|out| out.write_all(render::dot(&function, &view.graphs).as_bytes()))?;
    }

    let status = messages.print();
    if arguments.mir && function.mir.is_none() {
        let reason = render::why_no_mir(&function, &file.analysis);
        print_error(printable(&format!("`{}` has no MIR: {reason}", function.name)));
        return Ok(ExitCode::from(FAILURE));
    }
    if !arguments.mir && (arguments.ir || arguments.cfg) && view.graphs.len() < function.instances().len().max(1) {
        let limit = function.instances().iter().find_map(|instance| instance.body.details().err());
        let cause = limit.map(|limit| limit.to_string()).or(reason.map(|reason| reason.to_string()));
        let cause = cause.unwrap_or_else(|| "it has no body".to_owned());
        print_error(printable(&format!("`{}` has no listing: {cause}", function.name)));
        return Ok(ExitCode::from(FAILURE));
    }
    Ok(status)
}

fn measure(arguments: &Arguments, target: Option<Target>) -> anyhow::Result<(AnalysedFile, File)> {
    let with_remarks = !arguments.mir && arguments.beside.is_none();
    let inputs = Inputs {
        with_mir: arguments.mir,
        with_remarks,
        ..Inputs::of_file(&arguments.file, arguments.no_build, target)
    };
    let analysed = analyse(&inputs, |file, listed| (file, listed))?;
    analysed
        .files
        .into_iter()
        .next()
        .context("there is nothing to measure in that file; name source, WebAssembly or a binary")
}

/// `function` is of `file`, and stands on the left.
fn show_beside(
    arguments: &Arguments,
    target: &Target,
    file: &AnalysedFile,
    function: &Function,
    messages: Messages,
) -> anyhow::Result<ExitCode> {
    let (other, listed) = measure(arguments, Some(target.clone()))?;
    let messages = messages.and(Messages::of(&[listed]));
    let Some(mut counterpart) = other.analysis.counterpart_of(function).cloned() else {
        messages.print();
        bail!("the build for {target} has no function `{}`", printable(&function.name));
    };
    find::keep_named_instance(&mut counterpart, &arguments.function);
    let sides =
        [TargetView { function, file: &file.analysis }, TargetView { function: &counterpart, file: &other.analysis }];
    let overlay = Overlay::default();
    let view = FunctionView::side_by_side(sides, &mut SourceTexts::new(&file.text, &overlay), terminal_width());
    write_results(|out| out.write_all(view.text().as_bytes()))?;
    Ok(messages.print())
}

/// `report` holds the one function.
fn write_document(mut report: Report, view: &FunctionView, trails: Vec<String>) -> anyhow::Result<()> {
    report.add_details(None);
    let (file, paths) = (&report.files[0], working_paths()?);
    let mut costliest_lines = Vec::new();
    for graph in &view.graphs {
        costliest_lines.extend(graph.costly_lines.iter().map(|CostlyLine { place, cost }| LineCost {
            instance: &graph.name,
            path: place.file.as_ref().map_or_else(|| file.path.clone(), |path| paths.show(path)),
            line: place.line + 1,
            cost: *cost,
        }));
    }
    let document = Document {
        version: crate::model::JSON_VERSION,
        path: &file.path,
        function: &file.functions[0],
        graph: &view.graphs,
        costliest_lines,
        trails,
    };
    write_results(|out| write_json(out, &document))
}
