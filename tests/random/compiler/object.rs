//! Writes a WebAssembly module with names and just enough DWARF 4 to place each function in its source.

pub struct Function {
    pub name: String,
    pub file: String,
    pub line: usize,
    /// Each tick becomes one inst.
    pub ticks: usize,
    pub is_static: bool,
}

impl Function {
    /// One line of the stand-in's substitute for LLVM IR.
    pub fn to_line(&self) -> String {
        format!("{} {} {} {}", self.name, self.line, self.ticks, self.file)
    }

    pub fn parse(line: &str) -> Self {
        let fields: Vec<&str> = line.splitn(4, ' ').collect();
        Self {
            name: fields[0].to_owned(),
            line: fields[1].parse().unwrap(),
            ticks: fields[2].parse().unwrap(),
            file: fields[3].to_owned(),
            is_static: false,
        }
    }
}

const CUSTOM_SECTION: u8 = 0;
const TYPE_SECTION: u8 = 1;
const FUNCTION_SECTION: u8 = 3;
const CODE_SECTION: u8 = 10;
const FUNCTION_NAMES: u8 = 1;
/// `i32.const 1` and `drop`.
const TICK: [u8; 3] = [0x41, 1, 0x1a];
const END: u8 = 0x0b;

#[rustfmt::skip]
const ABBREVIATIONS: [u8; 23] = [
    // 1: a compile unit with children, and with `stmt_list` as a section offset.
    1, 0x11, 1, 0x10, 0x17, 0, 0,
    // 2: a subprogram with `name` as a string, `decl_file`, `decl_line` and `high_pc` as numbers, and `low_pc`.
    2, 0x2e, 0, 0x03, 0x08, 0x3a, 0x0f, 0x3b, 0x0f, 0x12, 0x0f, 0x11, 0x01, 0, 0,
    0,
];

pub fn encode(functions: &[Function]) -> Vec<u8> {
    let mut code = leb128(functions.len());
    let mut names = leb128(functions.len());
    // The unit's header (version, offset of the abbreviations, size of an address) and its own entry.
    let mut info = vec![4, 0, 0, 0, 0, 0, 4, 1, 0, 0, 0, 0];
    for (index, function) in functions.iter().enumerate() {
        let body = [vec![0], TICK.repeat(function.ticks), vec![END]].concat();
        code.extend(sized(&body));
        names.extend([leb128(index), sized(function.name.as_bytes())].concat());

        let address = (code.len() - body.len()) as u32;
        info.push(2);
        info.extend([function.name.as_bytes(), &[0]].concat());
        info.extend([leb128(index + 1), leb128(function.line), leb128(body.len())].concat());
        info.extend(address.to_le_bytes());
    }
    info.push(0);

    [
        b"\0asm\x01\0\0\0".to_vec(),
        section(TYPE_SECTION, &[1, 0x60, 0, 0]),
        section(FUNCTION_SECTION, &sized(&vec![0; functions.len()])),
        section(CODE_SECTION, &code),
        custom_section("name", &section(FUNCTION_NAMES, &names)),
        custom_section(".debug_abbrev", &ABBREVIATIONS),
        custom_section(".debug_info", &with_dwarf_length(&info)),
        custom_section(".debug_line", &line_table(functions)),
    ]
    .concat()
}

/// A table with no rows, which lists one file for each function.
fn line_table(functions: &[Function]) -> Vec<u8> {
    // The usual parameters, no standard opcodes and no folders.
    let mut header = vec![1, 1, 1, 0xfb, 14, 1, 0];
    for function in functions {
        header.extend(function.file.as_bytes());
        // The end of the name, and no folder, time or size.
        header.extend([0; 4]);
    }
    header.push(0);
    with_dwarf_length(&[vec![4, 0], with_dwarf_length(&header)].concat())
}

fn with_dwarf_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn custom_section(name: &str, content: &[u8]) -> Vec<u8> {
    section(CUSTOM_SECTION, &[&sized(name.as_bytes()), content].concat())
}

fn section(id: u8, content: &[u8]) -> Vec<u8> {
    [vec![id], sized(content)].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&leb128(bytes.len()), bytes].concat()
}

fn leb128(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
