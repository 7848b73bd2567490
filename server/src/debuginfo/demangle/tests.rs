use crate::debuginfo::demangle;

#[test]
fn clones_are_known_by_their_suffix() {
    for name in ["f", "f.cold", "f.cold.1", "f.part.0.cold", "f.constprop.0.isra.0", "f [clone .isra.0] [clone .cold]"]
    {
        assert_eq!(super::without_clone_suffix(name), "f");
    }
    assert_eq!(super::without_clone_suffix("_ZN1a7b..cold1cE"), "_ZN1a7b..cold1cE");
}

#[test]
fn symbols_read_as_in_the_source() {
    for (symbol, expected) in [
        ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
        ("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"),
        ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
        ("_RNvNtCs1234_7mycrate3foo3bar.llvm.123", "mycrate::foo::bar"),
        ("core::fmt::write::h0123456789abcdef", "core::fmt::write"),
        ("core::fmt::write::h0123456789abcdef (.llvm.77)", "core::fmt::write"),
        ("_$LT$T$u20$as$u20$core..any..Any$GT$::type_id::h0123456789abcdef", "<T as core::any::Any>::type_id"),
        ("<T as core::any::Any>::type_id::h0123456789abcdef", "<T as core::any::Any>::type_id"),
        ("core[0123456789abcdef]::fmt::write", "core::fmt::write"),
        ("_ZNK1W3outEi", "W::out(int) const"),
        ("std::vector<int>::operator[](unsigned long)", "std::vector<int>::operator[](unsigned long)"),
        (r"caf\c3\a9\28int\2c\20char\29", "café(int, char)"),
        (r"a\41\b", r"a\41\b"),
        ("?out@W@@QEBAHH@Z", "W::out(int) const"),
        ("?run@@YAXXZ", "run()"),
        ("?catch$2@?0??run@@YAXXZ@4HA", "run() [clone .catch.2]"),
        ("f", "f"),
        ("RNvC1a1b", "RNvC1a1b"),
        ("_Zbroken", "_Zbroken"),
    ] {
        assert_eq!(demangle(symbol), expected);
    }
}
