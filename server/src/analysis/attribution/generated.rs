//! The functions of a file that the debug information places and the outline lacks.

use rustc_hash::FxHashMap;

use super::SourceFile;
use super::by_name::is_module_file;
use super::by_place::DeclarationSite;
use super::name::short_type;
use crate::language::Language;
use crate::model::InstanceKind;

#[derive(Default)]
pub(super) struct GeneratedFunctions {
    pub headers: Vec<Header>,
    indices: FxHashMap<Identity, usize>,
}

pub(super) struct Header {
    pub name: String,
    pub detail: Option<String>,
    pub line: u32,
}

/// What the instances of one function have in common, and no two functions.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    line: u32,
    path: Vec<String>,
    distinction: Option<String>,
}

impl GeneratedFunctions {
    /// The index of the function that a declaration is an instance of, which may be a new one.
    pub fn insert(&mut self, place: &DeclarationSite, file: &SourceFile) -> usize {
        let name = &place.name;
        let is_rust = file.outline.language == Language::Rust;
        let signature = name.signature.clone().filter(|_| !name.has_type_arguments);
        let identity = match name.type_index {
            // The scope numbers each `impl`, and unlike the type is the same for all instances.
            Some(index) => Identity {
                line: place.line,
                path: name.path[index + 1..].to_vec(),
                distinction: place.declaration.scope.split('<').next().map(str::to_owned),
            },
            None => Identity { line: place.line, path: name.path.clone(), distinction: signature.clone() },
        };
        *self.indices.entry(identity).or_insert_with(|| {
            let path = if is_rust { within_file(place, file) } else { &name.path };
            let is_nameless = path.is_empty() && name.kind == InstanceKind::Closure;
            self.headers.push(Header {
                name: if is_nameless { "{lambda}".to_owned() } else { path.join("::") },
                detail: signature.or_else(|| name.trait_name.as_deref().map(short_type)),
                line: place.line,
            });
            self.headers.len() - 1
        })
    }
}

/// A Rust path without the crate and the file's own module, as an outline would have it.
fn within_file<'a>(place: &'a DeclarationSite, file: &SourceFile) -> &'a [String] {
    let path = &place.name.path;
    let start = place.name.type_index.unwrap_or_else(|| {
        let is_file = |&end: &usize| is_module_file(file.path, &path[0], &path[1..end]);
        (1..path.len()).rfind(is_file).unwrap_or(usize::from(path.len() > 1))
    });
    &path[start..]
}
