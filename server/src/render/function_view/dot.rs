//! Control-flow graphs in Graphviz's DOT.

use super::code::Graph;
use crate::base::escape::printable;
use crate::base::wording::quantity;
use crate::code::{Cost, EdgeKind};
use crate::model::Function;

/// One graph, with a cluster for each instance if there are several.
pub fn dot(function: &Function, graphs: &[Graph]) -> String {
    let mut lines = vec![
        format!("digraph \"{}\" {{", quoted(&function.name)),
        "  node [shape=box, fontname=monospace];".to_owned(),
    ];
    lines.extend(function.is_stale().then(|| "  label=\"stale: from an older text\";".to_owned()));
    match graphs {
        [only] => lines.extend(statements(only, "").map(|line| format!("  {line}"))),
        several => {
            for (number, graph) in several.iter().enumerate() {
                lines.push(format!("  subgraph cluster{number} {{"));
                lines.push(format!("    label=\"{}\";", quoted(&graph.name)));
                lines.extend(statements(graph, &format!("instance{number}_")).map(|line| format!("    {line}")));
                lines.push("  }".to_owned());
            }
        }
    }
    lines.join("\n") + "\n}\n"
}

fn statements(graph: &Graph, prefix: &str) -> impl Iterator<Item = String> {
    let blocks = graph.blocks.iter().map(move |block| {
        let Cost { insts, calls, address_ops } = block.cost;
        let others = [(calls, "call"), (address_ops, "addr op"), (block.phis.into(), "phi")];
        let mut counts = vec![quantity(insts, "inst")];
        counts.extend(others.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| quantity(count, noun)));
        let depth = if block.loop_depth == 0 { String::new() } else { format!("\\nloop depth {}", block.loop_depth) };
        format!("{prefix}block{0} [label=\"block{0}\\n{1}{depth}\"];", block.id, counts.join(", "))
    });
    let edges = graph.edges.iter().map(move |edge| {
        let label = edge.label.as_ref().map(|label| format!("label=\"{}\"", quoted(label)));
        let kind = match edge.kind {
            _ if label.is_some() => label.as_deref(),
            EdgeKind::Jump => None,
            EdgeKind::True => Some("label=true"),
            EdgeKind::False => Some("label=false"),
            EdgeKind::Case => Some("label=case"),
            EdgeKind::Default => Some("label=default"),
            EdgeKind::Unwind => Some("label=unwind, style=dashed"),
        };
        let attributes: Vec<&str> = kind.into_iter().chain(edge.back.then_some("color=blue")).collect();
        let attributes = if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
        format!("{prefix}block{} -> {prefix}block{}{attributes};", edge.from, edge.to)
    });
    blocks.chain(edges)
}

/// Graphviz reads backslash escapes and HTML entities in a quoted label.
fn quoted(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
