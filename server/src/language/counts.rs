//! Source counts: what a function's text does, read off its syntax tree.
//!
//! One table serves the three grammars, since the node kinds that they share mean the same.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::walk::Site;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceCounts {
    /// `+ - * / %`, shifts, `& | ^`, `&&`, `||`, their compound assignments, `++` and `--`,
    /// outside the headers of loops.
    pub ops: u32,
    /// The same operators in the headers of loops.
    pub loop_header_ops: u32,
    /// A C macro with arguments looks like a call and counts. A Rust macro does not.
    pub call_exprs: u32,
    /// `if`, `?:`, each arm of a `switch` or `match`, each loop, and `?`.
    pub branches: u32,
    /// `a[i]`, `*p`, `p->f` and `&x`.
    pub address_exprs: u32,
}

impl SourceCounts {
    /// Counts one node, without its children.
    pub(super) fn add(&mut self, site: &Site, in_loop_header: bool) {
        let node = site.node;
        let operator = || node.child_by_field_name("operator").map_or("", |token| token.kind());
        let mut ops = 0;
        match site.kind {
            "binary_expression"
            | "fold_expression"
            | "update_expression"
            | "assignment_expression"
            | "compound_assignment_expr" => {
                ops = u32::from(is_operation(operator()));
            }
            "let_chain" => ops = node.named_child_count().saturating_sub(1) as u32,
            "call_expression" => self.call_exprs += u32::from(!is_cast(site)),
            "if_statement" | "if_expression" | "conditional_expression" | "try_expression" => {
                self.branches += 1;
            }
            "case_statement" | "match_arm" => self.branches += 1,
            kind if is_loop(kind) => self.branches += 1,
            "subscript_expression" | "index_expression" => self.address_exprs += 1,
            "pointer_expression" | "reference_expression" => self.address_exprs += 1,
            "field_expression" => self.address_exprs += u32::from(operator() == "->"),
            "unary_expression" => {
                let is_dereference = node.child(0).is_some_and(|token| token.kind() == "*");
                self.address_exprs += u32::from(is_dereference);
            }
            "token_tree" => ops = self.add_macro_arguments(node),
            _ => {}
        }
        if in_loop_header {
            self.loop_header_ops += ops;
        } else {
            self.ops += ops;
        }
    }

    /// Counts the arguments of a Rust macro, which have no syntax tree, as if they were
    /// expressions, and returns their ops.
    ///
    /// After an operand, an operator is an op, `(` a call, `[` an index and `?` a branch. Anywhere
    /// else `*` and `&` take addresses and `|` opens a closure's parameters. The keywords of
    /// branches and `=>` are branches. Loop headers are not told apart, nor closures listed.
    fn add_macro_arguments(&mut self, tree: Node) -> u32 {
        let mut ops = 0;
        let (mut after_operand, mut in_parameters) = (false, false);
        for token in tree.children(&mut tree.walk()) {
            let kind = match token.kind() {
                "token_tree" => token.child(0).map_or("", |bracket| bracket.kind()),
                kind => kind,
            };
            match kind {
                "|" if in_parameters || !after_operand => in_parameters = !in_parameters,
                _ if in_parameters => {}
                "if" | "for" | "while" | "loop" | "=>" => self.branches += 1,
                "?" if after_operand => self.branches += 1,
                "(" if after_operand => self.call_exprs += 1,
                "[" if after_operand => self.address_exprs += 1,
                "*" | "&" if !after_operand => self.address_exprs += 1,
                _ => ops += u32::from(after_operand && is_operation(kind)),
            }
            after_operand =
                (token.is_named() && kind != "mutable_specifier" && kind != "{") || matches!(kind, "?" | "await");
        }
        ops
    }
}

/// Whether the node is a part of a loop other than its body.
pub(super) fn is_loop_header(site: &Site) -> bool {
    site.field != Some("body") && is_loop(site.parent_kind())
}

pub(super) fn is_loop(kind: &str) -> bool {
    matches!(kind, "for_statement" | "for_range_loop" | "while_statement" | "do_statement")
        || matches!(kind, "for_expression" | "while_expression" | "loop_expression")
}

/// Whether the node calls the function whose name stands at `name`. A method counts only on its own object or type.
pub(super) fn is_call_of(site: &Site, name: &Range<usize>) -> bool {
    if site.kind != "call_expression" {
        return false;
    }
    let Some(callee) = site.node.child_by_field_name("function") else { return false };
    let before_name = site.prepared[callee.byte_range()].strip_suffix(&site.prepared[name.clone()]);
    matches!(before_name, Some(b"" | b"self." | b"Self::" | b"this->"))
}

fn is_operation(operator: &str) -> bool {
    let plain = operator.strip_suffix('=').unwrap_or(operator);
    matches!(plain, "+" | "-" | "*" | "/" | "%" | "<<" | ">>" | "&" | "|" | "^")
        || matches!(operator, "&&" | "||" | "++" | "--")
        || matches!(operator, "and" | "or" | "xor" | "bitand" | "bitor")
        || matches!(operator, "and_eq" | "or_eq" | "xor_eq")
}

/// The C++ grammar reads `int(x)` and `static_cast<int>(x)` as calls.
fn is_cast(call: &Site) -> bool {
    const CASTS: [&str; 4] = ["static_cast", "dynamic_cast", "const_cast", "reinterpret_cast"];
    let Some(callee) = call.node.child_by_field_name("function") else { return false };
    match callee.kind() {
        "primitive_type" => true,
        "template_function" => {
            callee.child_by_field_name("name").is_some_and(|name| CASTS.contains(&&*call.text(name)))
        }
        _ => false,
    }
}
