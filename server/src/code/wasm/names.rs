//! Function names, from the name section, the linking section, exports and imports, in that order.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wasmparser::{BinaryReader, Linking, LinkingSectionReader, Name, NameSectionReader, SymbolFlags, SymbolInfo};

use super::{BinaryError, Module};
use crate::code::FunctionName;
use crate::debuginfo::demangle;

/// By function index, as they stand in the file.
#[derive(Default)]
pub struct Names {
    declared: FxHashMap<u32, String>,
    /// A compiler that merges equal functions leaves several symbols on one body.
    symbols: FxHashMap<u32, Vec<String>>,
    /// Its import's name, then its exports'.
    external: FxHashMap<u32, SmallVec<[String; 1]>>,
}

/// The functions that an object defines and that other objects can refer to.
pub(super) fn linkable_symbols(object: &Module) -> Vec<String> {
    let mut found = Vec::new();
    for symbol in object.symbols() {
        if let SymbolInfo::Func { flags, name: Some(name), .. } = symbol
            && !flags.intersects(SymbolFlags::UNDEFINED | SymbolFlags::BINDING_LOCAL)
        {
            found.push(name.to_owned());
        }
    }
    found
}

impl Names {
    /// What users see: demangled, or `func[INDEX]` for a function that nothing names.
    pub fn function(&self, index: u32) -> String {
        self.symbols(index).first().map_or_else(|| FunctionName::unnamed(index).to_string(), |symbol| demangle(symbol))
    }

    /// A function's names as they stand in the first place that has any.
    pub fn symbols(&self, index: u32) -> &[String] {
        let declared = self.declared.get(&index).map(std::slice::from_ref);
        let places =
            [declared, self.symbols.get(&index).map(Vec::as_slice), self.external.get(&index).map(SmallVec::as_slice)];
        places.into_iter().flatten().find(|names| !names[0].is_empty()).unwrap_or_default()
    }

    /// Likewise, but a function that is exported twice has both names. In a linked module, that is all
    /// that is left of a function that was merged into it.
    pub fn symbols_and_aliases(&self, index: u32) -> Vec<String> {
        let own = self.symbols(index);
        let exports = self.external.get(&index).filter(|exports| exports.len() > 1).into_iter().flatten();
        own.iter().chain(exports.filter(|export| !own.contains(export))).cloned().collect()
    }

    pub(super) fn add_import(&mut self, index: u32, module: &str, name: &str) {
        self.external.insert(index, smallvec![format!("{module}.{name}")]);
    }

    pub(super) fn add_export(&mut self, index: u32, name: &str) {
        self.external.entry(index).or_default().push(name.to_owned());
    }

    /// Keeps the names that stand before any damage.
    pub(super) fn read_custom_sections(&mut self, module: &Module, warnings: &mut Vec<BinaryError>) {
        type Read = fn(&mut Names, BinaryReader) -> wasmparser::Result<()>;
        for (section, read) in [("name", Self::read_name_section as Read), ("linking", Self::read_linking_section)] {
            let Some(reader) = module.reader_of(section) else { continue };
            if let Err(error) = read(self, reader) {
                let message =
                    format!("the `{section}` section is damaged, so names may be missing: {}", error.message());
                warnings.push(BinaryError { message, ..error.into() });
            }
        }
    }

    fn read_name_section(&mut self, reader: BinaryReader) -> wasmparser::Result<()> {
        for subsection in NameSectionReader::new(reader) {
            if let Name::Function(names) = subsection? {
                for naming in names {
                    let naming = naming?;
                    self.declared.insert(naming.index, naming.name.to_owned());
                }
            }
        }
        Ok(())
    }

    fn read_linking_section(&mut self, reader: BinaryReader) -> wasmparser::Result<()> {
        for subsection in LinkingSectionReader::new(reader)? {
            if let Linking::SymbolTable(symbols) = subsection? {
                for symbol in symbols {
                    match symbol? {
                        SymbolInfo::Func { index, name: Some(name), .. } => {
                            self.symbols.entry(index).or_default().push(name.to_owned());
                        }
                        // An undefined symbol takes the name of its import, whose module is a placeholder.
                        SymbolInfo::Func { index, name: None, .. } => {
                            if let Some(name) =
                                self.external.get(&index).and_then(|names| names[0].strip_prefix("env."))
                            {
                                self.symbols.entry(index).or_default().push(name.to_owned());
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}
