use std::collections::HashMap;

use gimli::LittleEndian;
use gimli::write::{self, Address, AttributeValue as Value, EndianVec, LineProgram, LineString};

use super::*;

type Sections = HashMap<&'static str, Vec<u8>>;

/// `ns::W::out` is declared in a header and defined in `a.cpp`, and has a body at 0x10. `main` at
/// 0x40 has it inlined, and `leaf` inside that.
fn sections(version: u16) -> Sections {
    let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version, address_size: 4 };
    let string = |text: &str| LineString::String(text.into());
    let mut table = LineProgram::new(encoding, Default::default(), string("/project"), None, string("a.cpp"), None);
    let source = table.add_file(string("a.cpp"), table.default_directory(), None);
    let include = table.add_directory(string("src/../include"));
    let header = table.add_file(string("w.h"), include, None);

    let mut dwarf = write::DwarfUnit::new(encoding);
    dwarf.unit.line_program = table;
    let range = |begin, length| write::Range::StartLength { begin: Address::Constant(begin), length };
    let ranges = dwarf.unit.ranges.add(write::RangeList(vec![range(0x42, 4), range(0x50, 8)]));
    let root = dwarf.unit.root();
    let producer = dwarf.strings.add("clang 19");
    dwarf.unit.get_mut(root).set(gimli::DW_AT_producer, Value::StringRef(producer));
    dwarf.unit.get_mut(root).set(gimli::DW_AT_comp_dir, Value::String("/project".into()));
    let mut add = |parent, tag, attributes: &[(gimli::DwAt, Value)]| {
        let id = dwarf.unit.add(parent, tag);
        attributes.iter().for_each(|(name, value)| dwarf.unit.get_mut(id).set(*name, value.clone()));
        id
    };
    let name = |text: &str| (gimli::DW_AT_name, Value::String(text.into()));
    let file = |id| (gimli::DW_AT_decl_file, Value::FileIndex(Some(id)));
    let line = |number| (gimli::DW_AT_decl_line, Value::Udata(number));
    let low = |address| (gimli::DW_AT_low_pc, Value::Address(Address::Constant(address)));
    let origin = |id| (gimli::DW_AT_abstract_origin, Value::UnitRef(id));
    let (function, call) = (gimli::DW_TAG_subprogram, gimli::DW_TAG_inlined_subroutine);

    let namespace = add(root, gimli::DW_TAG_namespace, &[name("ns")]);
    let anonymous = add(namespace, gimli::DW_TAG_namespace, &[]);
    let class = add(anonymous, gimli::DW_TAG_class_type, &[name("W")]);
    let declared = add(class, function, &[name("out"), file(header), line(3)]);
    let defined = add(root, function, &[(gimli::DW_AT_specification, Value::UnitRef(declared)), file(source)]);
    add(root, function, &[low(0x10), origin(defined)]);
    let leaf = add(root, function, &[name("leaf"), file(header), line(1)]);
    let main = add(root, function, &[low(0x40), name("main"), file(source), line(9)]);
    let block = add(main, gimli::DW_TAG_lexical_block, &[]);
    let outer = add(block, call, &[origin(defined), (gimli::DW_AT_ranges, Value::RangeListRef(ranges))]);
    add(outer, call, &[origin(leaf), low(0x50), (gimli::DW_AT_high_pc, Value::Udata(2))]);
    for address in [0, 0xffff_fffe, 0xffff_ffff] {
        let dead = add(root, function, &[low(address), name("dead")]);
        add(dead, call, &[origin(leaf)]);
    }
    add(root, function, &[low(0x80), name("one")]);
    add(root, function, &[low(0x80), name("other")]);

    let mut written = write::Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut written).unwrap();
    let mut sections = Sections::new();
    let keep = |id: gimli::SectionId, bytes: &EndianVec<_>| {
        sections.insert(id.name(), bytes.slice().to_vec());
        Ok::<_, ()>(())
    };
    written.for_each(keep).unwrap();
    sections
}

fn read(sections: &Sections) -> DebugInfo {
    DebugInfo::read(|name| sections.get(name).map(Vec::as_slice))
}

/// A line for each subprogram and each inlined call, then one for each damaged part.
#[track_caller]
fn check(sections: &Sections, expected: &[&str]) {
    let describe = |found: &Declaration| {
        let file = found.file.as_deref().unwrap_or(Path::new("?")).display();
        format!("{} {file}:{}", found.qualified_name().unwrap(), found.line.unwrap())
    };
    let info = read(sections);
    let mut lines = Vec::new();
    for subprogram in &info.subprograms {
        lines.push(format!("{:x} {}", subprogram.address, describe(&subprogram.declaration)));
        let calls = subprogram.inlined.iter();
        lines.extend(calls.map(|call| format!("+{} {} {:x?}", call.depth, describe(&call.declaration), call.ranges)));
    }
    lines.extend(info.errors.iter().map(|error| error.part.to_owned()));
    assert_eq!(lines, expected);
}

#[test]
fn both_versions_give_the_same_facts() {
    for sections in [sections(4), sections(5)] {
        check(
            &sections,
            &[
                "10 ns::W::out /project/a.cpp:3",
                "40 main /project/a.cpp:9",
                "+0 ns::W::out /project/a.cpp:3 [42..46, 50..58]",
                "+1 leaf /project/include/w.h:1 [50..52]",
            ],
        );
        let info = read(&sections);
        assert_eq!(info.producers, ["clang 19"]);
        assert!(info.subprogram_at(0x40).is_some() && info.subprogram_at(0x41).is_none());
    }
}

#[test]
fn a_lost_section_costs_only_what_it_holds() {
    let mut damaged = sections(4);
    damaged.retain(|name, _| !matches!(*name, ".debug_line" | ".debug_ranges" | ".debug_str"));
    let facts = ["10 ns::W::out ?:3", "40 main ?:9", "+0 ns::W::out ?:3 []", "+1 leaf ?:1 [50..52]"];
    check(&damaged, &[&facts[..], &["strings", ".debug_line"]].concat());
    damaged.remove(".debug_abbrev");
    check(&damaged, &[".debug_info"]);
    check(&Sections::new(), &[]);
}

#[test]
fn a_damaged_unit_spares_those_before_it() {
    let mut damaged = sections(5);
    damaged.get_mut(".debug_info").unwrap().extend([0x40, 0, 0, 0, 5]);
    let info = read(&damaged);
    assert_eq!((info.subprograms.len(), info.errors.len()), (2, 1));
}

#[test]
fn no_changed_byte_panics() {
    for whole in [sections(4), sections(5)] {
        for (name, bytes) in &whole {
            for (at, value) in (0..bytes.len()).flat_map(|at| [0, 1, 0x7f, 0xff].map(|value| (at, value))) {
                let mut damaged = whole.clone();
                damaged.get_mut(name).unwrap()[at] = value;
                read(&damaged);
            }
        }
    }
}
