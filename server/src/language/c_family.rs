//! What the nodes of the C and C++ grammars mean for an outline. The C++ grammar extends the C
//! one, so one reading serves both.

use std::ops::Range;

use tree_sitter::Node;

use super::ClosureKind;
use super::prepare::is_macro_name;
use super::walk::{Header, Role, Scope, ScopeKind, Site};

pub(super) fn role(site: &Site, scope: Option<&Scope>) -> Role {
    let role = match site.kind {
        "function_definition" => header(site, scope).map(Role::Function),
        "namespace_definition" => Some(Role::Scope(named_scope(site, ScopeKind::Module))),
        "class_specifier" | "struct_specifier" | "union_specifier" => {
            Some(Role::Scope(named_scope(site, ScopeKind::Type)))
        }
        "lambda_expression" => Some(Role::Closure(ClosureKind::Lambda)),
        "attribute_specifier" | "attribute_declaration" => Some(Role::Opaque),
        _ => None,
    };
    role.unwrap_or(Role::Other)
}

fn header(site: &Site, scope: Option<&Scope>) -> Option<Header> {
    // Functions do not nest. This is a macro with a block, such as `for_each(item, list) {`.
    if scope.is_some_and(|scope| scope.kind == ScopeKind::Function) {
        return None;
    }
    let body = site.node.child_by_field_name("body").or_else(|| child(site.node, "try_statement"))?;
    let (name_node, declarator) = declared_function(site.node.child_by_field_name("declarator")?)?;
    let (path, name_range) = path(site, name_node);
    let name = path.last().filter(|name| !name.is_empty())?;
    // `TEST(suite, name) {` defines something, but only the compiler knows what.
    if is_macro_name(name)
        && site.node.child_by_field_name("type").is_none()
        && path.len() == 1
        && scope.is_none_or(|scope| scope.name != *name)
    {
        return None;
    }
    let wrappers = site.ancestors.iter().rev();
    let wrappers: Vec<_> =
        wrappers.take_while(|node| matches!(node.kind, "template_declaration" | "friend_declaration")).collect();
    let signature = signature(site, declarator)?;
    Some(Header {
        name: path.join("::"),
        name_range,
        export_name: None,
        method: None,
        is_public: false,
        is_async: false,
        is_test: false,
        start: wrappers.last().map_or(site.node, |wrapper| wrapper.node).start_byte(),
        body_start: body.start_byte(),
        is_generic: wrappers.iter().any(|wrapper| wrapper.kind == "template_declaration")
            || signature.split([' ', '(', ')', ',']).any(|word| word == "auto"),
        is_friend: wrappers.iter().any(|wrapper| wrapper.kind == "friend_declaration"),
        signature,
    })
}

fn named_scope(site: &Site, kind: ScopeKind) -> Scope {
    let name = site.node.child_by_field_name("name").map(|name| path(site, name).0.join("::"));
    let is_generic = site.parent_kind() == "template_declaration";
    Scope { kind, name: name.unwrap_or_default(), is_generic, ..Scope::default() }
}

/// The name inside a declarator and the function declarator nearest to it, which in
/// `int (*f(void))(int)` is the one with the function's own parameters.
fn declared_function(mut node: Node) -> Option<(Node, Node)> {
    let mut function = None;
    while node.kind().ends_with("_declarator") {
        let inner = inner_declarator(node)?;
        if node.kind() == "function_declarator" {
            // No function returns a function: in `PREFIX(name)(int x)` a macro makes the name.
            if inner.kind() == "function_declarator" {
                return None;
            }
            function = Some(node);
        }
        node = inner;
    }
    Some((node, function.or_else(|| conversion_declarator(node))?))
}

fn conversion_declarator(mut node: Node) -> Option<Node> {
    while node.kind() == "qualified_identifier" {
        node = node.child_by_field_name("name")?;
    }
    while node.kind() != "abstract_function_declarator" {
        node = inner_declarator(node)?;
    }
    Some(node)
}

fn inner_declarator(node: Node) -> Option<Node> {
    node.child_by_field_name("declarator").or_else(|| {
        let mut cursor = node.walk();
        let mut children = node.named_children(&mut cursor);
        children.find(|child| !matches!(child.kind(), "ms_call_modifier" | "ERROR"))
    })
}

/// The parts of a possibly qualified name, without template arguments, and the last one's place.
fn path(site: &Site, mut node: Node) -> (Vec<String>, Range<usize>) {
    let mut parts = Vec::new();
    while node.kind() == "qualified_identifier"
        && let Some(name) = node.child_by_field_name("name")
    {
        // The grammar supplies a `::` where an unknown word stands before the return type.
        if child(node, "::").is_some_and(|separator| !separator.is_missing()) {
            let scope = node.child_by_field_name("scope");
            parts.extend(scope.map(|scope| spell(site, without_arguments(scope), usize::MAX)));
        }
        node = name;
    }
    let node = without_arguments(node);
    let parameters = (node.kind() == "operator_cast").then(|| conversion_declarator(node)).flatten();
    let end = parameters.map_or(node.end_byte(), |parameters| parameters.start_byte());
    let name = spell(site, node, end);
    parts.push(match name.strip_prefix("operator ") {
        Some(symbol) if node.kind() == "operator_name" && !symbol.starts_with(is_word_character) => {
            format!("operator{symbol}")
        }
        _ => name,
    });
    (parts, node.start_byte()..end)
}

fn without_arguments(node: Node) -> Node {
    let has_arguments = node.kind().starts_with("template_");
    node.child_by_field_name("name").filter(|_| has_arguments).unwrap_or(node)
}

fn signature(site: &Site, declarator: Node) -> Option<String> {
    let list = declarator.child_by_field_name("parameters")?;
    let mut cursor = list.walk();
    let types = list.children(&mut cursor).filter_map(|node| match node.kind() {
        "(" | ")" | "," | "ERROR" => None,
        "identifier" => Some(old_style_type(site, node).unwrap_or_else(|| "int".to_owned())),
        _ => Some(spell(site, node, usize::MAX)),
    });
    let types: Vec<String> = types.filter(|text| text != "void").collect();
    let mut signature = format!("({})", types.join(", "));
    for node in declarator.named_children(&mut declarator.walk()) {
        if matches!(node.kind(), "type_qualifier" | "ref_qualifier") {
            signature.push(' ');
            signature.push_str(&site.text(node));
        }
    }
    Some(signature)
}

/// The type that the declarations between a K&R header and its body give a parameter.
fn old_style_type(site: &Site, parameter: Node) -> Option<String> {
    let is_parameter = |&declarator: &Node| {
        let innermost = std::iter::successors(Some(declarator), |&node| inner_declarator(node));
        innermost.last().is_some_and(|name| site.text(name) == site.text(parameter))
    };
    let mut cursor = site.node.walk();
    let children = site.node.named_children(&mut cursor);
    children.filter(|node| node.kind() == "declaration").find_map(|declaration| {
        let first = declaration.child_by_field_name("declarator")?;
        let mut cursor = declaration.walk();
        let own = declaration.children_by_field_name("declarator", &mut cursor).find(is_parameter)?;
        let mut text = spell(site, declaration, first.start_byte());
        if own.kind() != "identifier" {
            append(&mut text, &spell(site, own, usize::MAX));
        }
        Some(text)
    })
}

/// The node's tokens before `end`, spaced in one way whatever the source's style, and without
/// declared names, default values and attributes.
fn spell(site: &Site, root: Node, end: usize) -> String {
    let mut text = String::new();
    let mut cursor = root.walk();
    let mut parents: Vec<&str> = Vec::new();
    while cursor.node().start_byte() < end {
        let node = cursor.node();
        let parent = parents.last().copied().unwrap_or_default();
        let is_left_out = match (node.kind(), cursor.field_name()) {
            ("identifier", field) => {
                field == Some("declarator") || (field.is_none() && parent.ends_with("_declarator"))
            }
            ("=", _) => parent == "optional_parameter_declaration",
            (_, Some("default_value")) => true,
            (kind, _) => kind.starts_with("attribute_") || kind == "storage_class_specifier",
        };
        if !is_left_out {
            if cursor.goto_first_child() {
                parents.push(node.kind());
                continue;
            }
            append(&mut text, &site.text(node));
        }
        while !cursor.goto_next_sibling() {
            if parents.pop().is_none() {
                return text;
            }
            cursor.goto_parent();
        }
    }
    text
}

fn append(text: &mut String, token: &str) {
    let ends_word = text.ends_with(is_word_character) || text.ends_with('>');
    let starts_word = token.starts_with(is_word_character) || token.starts_with(['*', '&', '(']);
    if text.ends_with(',') || (ends_word && starts_word) {
        text.push(' ');
    }
    text.push_str(token);
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn child<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}
