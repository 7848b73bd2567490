//! What the nodes of the Rust grammar mean for an outline.

use tree_sitter::Node;

use super::walk::{Header, Role, Scope, ScopeKind, Site};
use super::{ClosureKind, Method};

pub(super) fn role(site: &Site) -> Role {
    let role = match site.kind {
        "function_item" => header(site).map(Role::Function),
        "mod_item" => named_scope(site, ScopeKind::Module).map(Role::Scope),
        "trait_item" => named_scope(site, ScopeKind::Type).map(Role::Scope),
        "impl_item" => implementation(site).map(Role::Scope),
        "closure_expression" => Some(Role::Closure(ClosureKind::Closure)),
        "async_block" => Some(Role::Closure(ClosureKind::AsyncBlock)),
        "attribute_item" | "inner_attribute_item" | "macro_definition" => Some(Role::Opaque),
        _ => None,
    };
    role.unwrap_or(Role::Other)
}

fn header(site: &Site) -> Option<Header> {
    let name_node = site.node.child_by_field_name("name").filter(|name| !name.is_missing())?;
    let parameters = site.node.child_by_field_name("parameters")?;
    let attributes = &site.ancestors.last()?.attributes;
    let name = identifier(site, name_node);
    let types = parameter_types(site, parameters);
    let takes_impl_trait = types.iter().any(|text| words(text).any(|word| word == "impl"));
    let has_result = site.node.child_by_field_name("return_type").is_some();
    Some(Header {
        method: takes_self(parameters).then_some(Method { parameters: types.len(), has_result }),
        export_name: attributes.iter().find_map(|&node| export_name(&site.text(node), &name)),
        name,
        name_range: name_node.byte_range(),
        signature: format!("({})", types.join(", ")),
        start: attributes.first().unwrap_or(&site.node).start_byte(),
        body_start: site.node.child_by_field_name("body")?.start_byte(),
        is_generic: takes_impl_trait || has_type_parameters(site.node),
        is_public: site.node.child(0).is_some_and(|first| site.text(first) == "pub"),
        is_async: is_async(site.node),
        is_test: attributes.iter().any(|&node| is_test_attribute(&site.text(node))),
        is_friend: false,
    })
}

fn is_async(function: Node) -> bool {
    let modifiers = function.children(&mut function.walk()).find(|node| node.kind() == "function_modifiers");
    modifiers.is_some_and(|modifiers| modifiers.children(&mut modifiers.walk()).any(|node| node.kind() == "async"))
}

fn takes_self(parameters: Node) -> bool {
    let mut cursor = parameters.walk();
    parameters.named_children(&mut cursor).any(|node| node.kind() == "self_parameter")
}

fn parameter_types(site: &Site, parameters: Node) -> Vec<String> {
    let mut cursor = parameters.walk();
    let types = parameters.named_children(&mut cursor).filter_map(|node| match node.kind() {
        "attribute_item" | "ERROR" => None,
        "parameter" => Some(one_line(site, node.child_by_field_name("type")?)),
        "self_parameter" => Some(one_line(site, node).trim_start_matches("mut ").to_owned()),
        _ => Some(one_line(site, node)),
    });
    types.collect()
}

fn export_name(attribute: &str, function: &str) -> Option<String> {
    let word = words(attribute).find(|&word| word != "unsafe")?;
    match word {
        "no_mangle" => Some(function.to_owned()),
        "export_name" => attribute.split('"').nth(1).map(str::to_owned),
        _ => None,
    }
}

/// Such as `#[test]`, `#[tokio::test(start_paused = true)]` or `#[wasm_bindgen_test]`.
fn is_test_attribute(attribute: &str) -> bool {
    let name = words(attribute.split(['(', '=']).next().unwrap_or_default()).last().unwrap_or_default();
    matches!(name, "test" | "bench" | "rstest" | "test_case" | "quickcheck") || name.ends_with("_test")
}

fn named_scope(site: &Site, kind: ScopeKind) -> Option<Scope> {
    let name = identifier(site, site.node.child_by_field_name("name")?);
    // A trait's default methods are compiled once for each type that takes them.
    Some(Scope { kind, name, is_generic: kind == ScopeKind::Type, ..Scope::default() })
}

fn implementation(site: &Site) -> Option<Scope> {
    let self_type = site.node.child_by_field_name("type")?;
    Some(Scope {
        kind: ScopeKind::Type,
        name: type_name(site, self_type),
        is_generic: has_type_parameters(site.node),
        self_type: Some(one_line(site, self_type)),
        trait_name: site.node.child_by_field_name("trait").map(|node| one_line(site, node)),
    })
}

/// `List` for `&'a mut path::List<T>`. Tuples, slices and the like stay as they are.
fn type_name(site: &Site, mut node: Node) -> String {
    loop {
        let inner = match node.kind() {
            "generic_type" | "reference_type" | "pointer_type" => node.child_by_field_name("type"),
            "scoped_type_identifier" => node.child_by_field_name("name"),
            "dynamic_type" => node.child_by_field_name("trait"),
            "bounded_type" => node.named_child(0),
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => return identifier(site, node),
        }
    }
}

/// Lifetimes make no instances.
fn has_type_parameters(item: Node) -> bool {
    item.child_by_field_name("type_parameters").is_some_and(|list| {
        let mut cursor = list.walk();
        let mut parameters = list.named_children(&mut cursor);
        parameters.any(|node| matches!(node.kind(), "type_parameter" | "const_parameter"))
    })
}

fn identifier(site: &Site, node: Node) -> String {
    one_line(site, node).trim_start_matches("r#").to_owned()
}

/// The node's text as rustfmt would put it on one line, so that wrapping changes no signature.
fn one_line(site: &Site, node: Node) -> String {
    let mut line = String::new();
    for part in site.text(node).split_whitespace() {
        if part.starts_with(['>', ')', ']']) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['<', '(', '[']) {
            line.push(' ');
        }
        line.push_str(part);
    }
    line
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
