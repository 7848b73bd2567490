//! One pass over a syntax tree that gathers its functions. It keeps a stack of its own, so the
//! depth of the tree is no danger.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::{Closure, ClosureKind, Language, Method, SourceCounts, SourceFunction, c_family, counts, rust};

/// Each name repeats the scopes around it, so their cost is quadratic in the depth.
pub const MAX_SCOPES: usize = 256;

/// What a tree holds, with places in what was parsed.
#[derive(Default)]
pub(super) struct Found {
    /// None of them shares its line yet, since that depends on the text around the tree.
    pub functions: Vec<SourceFunction>,
    /// The name of the first that is left out for its depth.
    pub too_deep: Option<usize>,
}

/// `prepared` is what was parsed.
pub(super) fn functions(tree: &Tree, prepared: &[u8], language: Language) -> Found {
    let mut walk = Walk { language, scopes: Vec::new(), found: Found::default() };
    let mut cursor = tree.walk();
    let mut ancestors: Vec<Ancestor> = Vec::new();
    loop {
        let node = cursor.node();
        let scope_count = walk.scopes.len();
        if node.is_named() {
            let field = cursor.field_name();
            let site = Site { node, kind: node.kind(), field, ancestors: &ancestors, prepared };
            let (kind, context) = (site.kind, walk.visit(&site));
            if let Some(parent) = ancestors.last_mut() {
                match kind {
                    "attribute_item" => parent.attributes.push(node),
                    _ => parent.attributes.clear(),
                }
            }
            if let Some(context) = context
                && cursor.goto_first_child()
            {
                ancestors.push(Ancestor { node, kind, attributes: Vec::new(), context, scope_count });
                continue;
            }
        }
        walk.scopes.truncate(scope_count);
        while !cursor.goto_next_sibling() {
            let Some(parent) = ancestors.pop() else { return walk.found };
            walk.scopes.truncate(parent.scope_count);
            cursor.goto_parent();
        }
    }
}

/// A named node with what surrounds it.
pub(super) struct Site<'a, 'tree> {
    pub node: Node<'tree>,
    pub kind: &'tree str,
    pub field: Option<&'tree str>,
    /// Outermost first.
    pub ancestors: &'a [Ancestor<'tree>],
    pub prepared: &'a [u8],
}

pub(super) struct Ancestor<'tree> {
    pub node: Node<'tree>,
    pub kind: &'tree str,
    /// The Rust attributes right before the child that is being visited.
    pub attributes: Vec<Node<'tree>>,
    context: Context,
    scope_count: usize,
}

/// What a node means for the outline.
pub(super) enum Role {
    Scope(Scope),
    Function(Header),
    Closure(ClosureKind),
    /// Nothing inside it is outlined or counted.
    Opaque,
    Other,
}

/// Something that qualifies the names inside it.
#[derive(Default)]
pub(super) struct Scope {
    pub kind: ScopeKind,
    /// Empty if it is anonymous.
    pub name: String,
    pub is_generic: bool,
    pub self_type: Option<String>,
    pub trait_name: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum ScopeKind {
    #[default]
    Module,
    Type,
    Function,
}

pub(super) struct Header {
    /// As the definition spells it, without the scopes around it.
    pub name: String,
    pub name_range: Range<usize>,
    pub signature: String,
    pub export_name: Option<String>,
    pub method: Option<Method>,
    pub start: usize,
    pub body_start: usize,
    pub is_generic: bool,
    pub is_public: bool,
    pub is_async: bool,
    pub is_test: bool,
    /// A C++ friend is defined in a class but belongs to the namespace.
    pub is_friend: bool,
}

impl<'a> Site<'a, '_> {
    pub fn text(&self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.prepared[node.byte_range()])
    }

    pub fn parent_kind(&self) -> &str {
        self.ancestors.last().map_or("", |parent| parent.kind)
    }
}

/// What the children of a node inherit.
#[derive(Clone, Copy, Default)]
struct Context {
    function: Option<usize>,
    /// False in the function's header.
    in_body: bool,
    in_loop_header: bool,
}

struct Walk {
    language: Language,
    scopes: Vec<Scope>,
    found: Found,
}

impl Walk {
    /// Returns the context of the node's children, or nothing if they are to be skipped.
    fn visit(&mut self, site: &Site) -> Option<Context> {
        let mut context = site.ancestors.last().map(|parent| parent.context).unwrap_or_default();
        context.in_body |=
            site.field == Some("body") || matches!(site.kind, "field_initializer_list" | "try_statement");
        context.in_loop_header |= counts::is_loop_header(site);
        let owner = context.function.filter(|_| context.in_body);
        let role = match self.language {
            Language::Rust => rust::role(site),
            Language::C | Language::Cpp => c_family::role(site, self.scopes.last()),
        };
        match (role, owner) {
            (Role::Opaque, _) => return None,
            (Role::Function(header), _) if self.scopes.len() > MAX_SCOPES => {
                self.found.too_deep.get_or_insert(header.name_range.start);
                return None;
            }
            (Role::Scope(scope), _) => self.scopes.push(scope),
            (Role::Function(header), _) => {
                context = Context { function: Some(self.found.functions.len()), ..Context::default() };
                self.add_function(header, site.node);
            }
            (Role::Closure(kind), Some(owner)) => {
                self.found.functions[owner].closures.push(Closure { kind, range: site.node.byte_range() });
            }
            (Role::Other, Some(owner)) => {
                let function = &mut self.found.functions[owner];
                function.counts.add(site, context.in_loop_header);
                if counts::is_loop(site.kind) {
                    function.loops.push(site.node.byte_range());
                }
                function.self_calls += u32::from(counts::is_call_of(site, &function.name_range));
            }
            (Role::Closure(_) | Role::Other, None) => {}
        }
        Some(context)
    }

    fn add_function(&mut self, header: Header, node: Node) {
        let scopes = self
            .scopes
            .iter()
            .filter(|scope| !scope.name.is_empty() && (!header.is_friend || scope.kind == ScopeKind::Module));
        let path: Vec<&str> = scopes.map(|scope| &*scope.name).chain([&*header.name]).collect();
        let inherits_parameters = match self.language {
            // An item inside a Rust function cannot use that function's parameters.
            Language::Rust => self.scopes.last().is_some_and(|s| s.kind == ScopeKind::Type && s.is_generic),
            Language::C | Language::Cpp => self.scopes.iter().any(|scope| scope.is_generic),
        };
        let is_generic = header.is_generic || inherits_parameters;
        let implementation = self.scopes.iter().rfind(|scope| scope.kind == ScopeKind::Type);
        self.found.functions.push(SourceFunction {
            name: path.join("::"),
            signature: header.signature,
            self_type: implementation.and_then(|scope| scope.self_type.clone()),
            trait_name: implementation.and_then(|scope| scope.trait_name.clone()),
            export_name: header.export_name,
            method: header.method,
            shares_line: false,
            name_range: header.name_range,
            range: header.start..node.end_byte(),
            body_start: header.body_start,
            is_generic,
            is_public: header.is_public,
            is_async: header.is_async,
            is_test: header.is_test,
            counts: SourceCounts::default(),
            closures: Vec::new(),
            loops: Vec::new(),
            self_calls: 0,
        });
        let (kind, name) = (ScopeKind::Function, header.name);
        self.scopes.push(Scope { kind, name, is_generic, ..Scope::default() });
    }
}
