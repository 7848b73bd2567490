//! The functions that a file's symbols name.

use object::{BinaryFormat, ExportTarget, NameOrOrdinal, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::layout::Layout;
use super::{File, Image, ImageError};
use crate::code::machine::arch::Arch;

pub struct FunctionSymbol {
    pub address: u64,
    /// 0 where nothing gives it.
    pub size: u64,
    /// All that name the body, as they are mangled. There is at least one, and the most visible comes first.
    pub symbols: Vec<String>,
    pub binding: Binding,
    /// Only the file that it is linked into can call it.
    pub is_hidden: bool,
}

/// From the most visible to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Global,
    Weak,
    Local,
}

impl FunctionSymbol {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }

    /// The offset in the function of an address that it holds.
    pub fn offset_of(&self, address: u64) -> Option<u32> {
        (self.address..self.end()).contains(&address).then(|| (address - self.address) as u32)
    }

    /// Whether the two are parts of one function.
    pub fn is_split_from(&self, other: &Self) -> bool {
        let has_symbol = |whole: &Self, name| whole.symbols.iter().any(|symbol| symbol == name);
        match (self.whole(), other.whole()) {
            (Some(one), Some(another)) => one == another,
            (Some(name), None) => has_symbol(other, name),
            (None, Some(name)) => has_symbol(self, name),
            (None, None) => false,
        }
    }

    /// The symbol of the function whose cold part this is. BOLT also splits off a warm one.
    pub fn whole(&self) -> Option<&str> {
        let symbol = &self.symbols[0];
        let unnumbered = symbol.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('.');
        unnumbered.strip_suffix(".cold").or_else(|| unnumbered.strip_suffix(".warm"))
    }
}

pub fn find_functions(image: &mut Image, file: &File) -> Result<(), ImageError> {
    let mut functions = named_by(file.symbols(), image, file);
    // `strip` leaves a Mach-O file its global symbols.
    let has_locals = file.symbols().any(|symbol| symbol.is_local());
    if image.is_linked && functions.is_empty() {
        functions = named_by(file.dynamic_symbols(), image, file);
        functions.extend(exported_from_pe(image, file));
        image.is_stripped = true;
    } else if image.is_linked && file.format() == BinaryFormat::MachO && !has_locals {
        image.is_stripped = super::extents::known_starts(file).len() > functions.len();
    }
    // Without its mapping symbols, the literal pools of Thumb code would be counted as instructions.
    if functions.is_empty() || image.is_stripped && image.arch == Arch::Thumb {
        return why_no_functions(image, file).map_or(Ok(()), Err);
    }
    functions.sort_by_key(|function| (function.address, function.size == 0, function.binding));
    for function in functions {
        match image.functions.last_mut() {
            // A function without code has size 0, and is no alias of the one that follows it.
            Some(last) if last.address == function.address && function.size == 0 && last.size > 0 => {}
            Some(last) if last.address == function.address => last.symbols.extend(function.symbols),
            _ => image.functions.push(function),
        }
    }
    Ok(())
}

/// The name without the underscore that Mach-O and 32-bit Windows put before it.
pub fn name_of<'a>(symbol: &impl ObjectSymbol<'a>, file: &File) -> String {
    without_prefix(symbol.name().unwrap_or("[unreadable name]"), file).to_owned()
}

pub fn without_prefix<'n>(name: &'n str, file: &File) -> &'n str {
    let has_prefix = match file.format() {
        BinaryFormat::MachO => true,
        BinaryFormat::Coff | BinaryFormat::Pe => file.architecture() == object::Architecture::I386,
        _ => false,
    };
    name.strip_prefix('_').filter(|_| has_prefix).unwrap_or(name)
}

fn named_by<'a, S: ObjectSymbol<'a>>(
    symbols: impl Iterator<Item = S>,
    image: &Image,
    file: &File,
) -> Vec<FunctionSymbol> {
    let layout = Layout::of(file);
    let mut functions = Vec::new();
    for symbol in symbols.filter(|symbol| is_function(symbol, file.format())) {
        let address = image.arch.code_address(layout.symbol(&symbol));
        if !image.section_at(address).is_some_and(|section| section.is_code || symbol.size() > 0) {
            continue;
        }
        let binding = match (symbol.is_weak(), symbol.is_global()) {
            (true, _) => Binding::Weak,
            (false, true) => Binding::Global,
            (false, false) => Binding::Local,
        };
        let size = if file.format() == BinaryFormat::Elf { symbol.size() } else { 0 };
        let is_hidden = symbol.scope() != object::SymbolScope::Dynamic;
        functions.push(FunctionSymbol { address, size, symbols: vec![name_of(&symbol, file)], binding, is_hidden });
    }
    functions
}

fn is_function<'a>(symbol: &impl ObjectSymbol<'a>, format: BinaryFormat) -> bool {
    let name = || symbol.name_bytes().unwrap_or_default();
    match (format, symbol.kind()) {
        _ if symbol.section_index().is_none() => false,
        // Mach-O has no types, so all in code are functions but the assembler's own labels and the header.
        (BinaryFormat::MachO, SymbolKind::Text) => !name().starts_with(b"ltmp") && !name().starts_with(b"L"),
        (_, SymbolKind::Text) => true,
        // Assembly language often leaves the type out, and so does a linker that writes symbols into a PE file.
        (BinaryFormat::Coff | BinaryFormat::Pe, SymbolKind::Data) => symbol.is_global(),
        _ => false,
    }
}

fn exported_from_pe(image: &Image, file: &File) -> Vec<FunctionSymbol> {
    let mut functions = Vec::new();
    let exports = file.exports().ok().filter(|_| file.format() == BinaryFormat::Pe);
    for export in exports.into_iter().flatten().map_while(Result::ok) {
        if let (NameOrOrdinal::Name(name), ExportTarget::Address { address }) = (export.name(), export.target())
            && image.section_at(address).is_some_and(|section| section.is_code)
        {
            let symbols = vec![String::from_utf8_lossy(name).into_owned()];
            functions.push(FunctionSymbol { address, size: 0, symbols, binding: Binding::Global, is_hidden: false });
        }
    }
    functions
}

/// Nothing for a file that simply has no code.
fn why_no_functions(image: &Image, file: &File) -> Option<ImageError> {
    let has_code = image.sections.iter().any(|section| section.is_code);
    if file.symbol_by_name("__gnu_lto_slim").is_some() {
        Some(ImageError::IntermediateCode)
    } else if !has_code && image.is_linked && file.section_by_name(".text").is_some_and(|text| text.size() > 0) {
        Some(ImageError::OnlyDebugInformation)
    } else if file.pdb_info().is_ok_and(|pdb| pdb.is_some()) {
        Some(ImageError::SymbolsInPdb)
    } else if has_code && (image.is_linked || file.symbols().next().is_none())
        || file.sections().next().is_none() && image.is_linked
    {
        Some(ImageError::Stripped)
    } else {
        None
    }
}
