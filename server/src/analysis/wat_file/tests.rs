use proptest::prelude::*;

use super::*;
use crate::base::seeded::seeded;
use crate::base::text::Text;
use crate::code::Counts;
use crate::code::wasm::generated;
use crate::model::Instance;

const MODULE: &str = r#"(module
  (type $un (func (param i32) (result i32)))
  (import "env" "log" (func $log (param i32)))
  (memory 1)
  (global $g (mut i32) (i32.const 0))
  (func $a (export "a") (param $p i32) (result i32)
    (i32.load (i32.add (local.get $p) (global.get $g)))) ;; comment
  (func $b (type $un)
    (call $log (i32.const 1))
    (i32.const 2) (block (param i32) (result i32))
  )
  (data (i32.const 0) "text")
  (func $c (result i32)
    (call $a (i32.const 3))
  )
)
"#;

/// Replaces `old` with `new` in [`MODULE`]. `states` has each function's name, followed by `~` if it is stale
/// or `!` if it has no numbers. `errors` has the text that each underlines, with its line.
#[track_caller]
fn check(old: &str, new: &str, states: &str, errors: &[(usize, &str)]) {
    let mut text = Text::new(MODULE.to_owned());
    let mut file = WatFile::new(MODULE);
    let start = MODULE.find(old).unwrap();
    let change = text.replace(start..start + old.len(), new);
    file.update(&text, change);

    let state = |function: &Function| match (function.is_stale(), function.counts()) {
        (true, _) => format!("{}~", function.name),
        (false, None) => format!("{}!", function.name),
        (false, Some(_)) => function.name.to_string(),
    };
    let place = |problem: &Problem| match &problem.location {
        Location::Text(range) => (text.line_of(range.start) + 1, &text.as_str()[range.clone()]),
        other => panic!("{other:?}"),
    };
    let analysis = file.analysis();
    assert_eq!(analysis.functions.iter().map(state).collect::<Vec<_>>().join(" "), states, "{:?}", analysis.problems);
    assert_eq!(analysis.problems.iter().map(place).collect::<Vec<_>>(), errors, "{:?}", analysis.problems);
}

#[test]
fn an_error_in_a_body_is_at_its_token() {
    check("i32.add", "i32.ad", "a~ b c", &[(7, "i32.ad")]);
    check("i32.add", "i64.add", "a~ b c", &[(7, "i64.add")]);
    check("local.get $p", "local.get $q", "a~ b c", &[(7, "$q")]);
    check("(call $log", "loop block end (call $log", "a b~ c", &[(9, "loop")]);
    check("call $log", "call $lo", "a b~ c", &[(9, "$lo")]);
    check("(call $a (i32.const 3))", "", "a b c~", &[(15, ")")]);
    check("(i32.const 1)", "(i32.const \"1)", "a b~ c", &[(9, "\"1))")]);
}

#[test]
fn a_parenthesis_too_few_or_too_many_breaks_one_function() {
    check("$g))))", "$g)))", "a~ b c", &[(7, ")")]);
    check("(call $log", "((call $log", "a b~ c", &[(9, "(")]);
    check("(call $log", "call $log", "a b~ c", &[(9, ")")]);
    check("(i32.const 1))", "(i32.const 1)))", "a b~ c", &[(9, ")")]);
    check("(i32.const 3))", "(i32.const 3)", "a b c~", &[(15, ")")]);
    check("(i32.const 3))", "(i32.const 3)))", "a b c~", &[(14, ")")]);
    check("  )\n)", "  )\n", "a b c", &[(1, "module")]);
}

#[test]
fn callers_of_a_function_with_a_half_typed_header_stay_live() {
    check("(param $p i32)", "(param $p i32", "a~ b c", &[(6, "(")]);
    check("(param $p i32)", "(param $p i32) (param $q i)", "a~ b c", &[(6, "i")]);
    check("(func $a", "(fun $a", "a~ b c", &[(6, "fun")]);
    check("(func $a", "func $a", "a~ b c", &[(6, "func")]);
    check("(func $b", "(func$b", "a func[2]~ c", &[(8, "func$b")]);
    check("(func $b", "(func b", "a func[2]~ c", &[(8, "b")]);
    check("(func $b", "(unc", "a func[2]~ c", &[(8, "unc")]);
    // The caller cannot be judged, and is not blamed.
    check("(param $p i32)", "(param $p i3)", "a~ b c~", &[(6, "i3")]);
}

#[test]
fn a_broken_declaration_costs_at_most_its_users() {
    check("(memory 1)", "(memory 1", "a b c", &[(4, "(")]);
    check("(memory 1)", "(memory)", "a b c", &[(4, ")")]);
    check("(memory 1)", "(memory 2 1)", "a b c", &[(4, "memory")]);
    check("(memory 1)", "(memory 1) (export \"x\" (func $none))", "a b c", &[(4, "$none")]);
    check("(memory 1)", "(memory 1) (mem", "a b c", &[(4, "(")]);
    check("(memory 1)", "(memory 1) (; open", "a b c", &[(4, "(;")]);
    check("(param i32)))", "(param i3)))", "a b~ c", &[(3, "i3")]);
    check("(data", "(type $t\n  (data", "a b c", &[(12, "(")]);
    check("\"text\")", "\"text\")\n  (type $t", "a b c", &[(13, "(")]);
    check("\"text\")", "\"text\")\n  (@custom", "a b c", &[(13, "(")]);
    check("(param i32)))", "(param i32))", "a b c", &[(3, "(")]);
    check("(func $a", "(export \"x\" (func $a)\n  (func $a", "a b c", &[(6, "(")]);
    check("\"text\")", "\"text)", "a b c", &[(12, "\"text)")]);
    check("(memory 1)", "(memory 1) (ype (func))", "a b c", &[(4, "(")]);
    check("(module", "(modul", "a b c", &[(1, "modul")]);
}

#[test]
fn a_new_function_does_not_take_its_neighbours_numbers() {
    check("(func $b", "(func $new oops)\n  (func $b", "a new! b c", &[(8, "oops")]);
    check("(func $b", "(func oops)\n  (func $b", "a func[2]! b c", &[(8, "oops")]);
    check("(func $b", "(func $c)\n  (func $b", "a c b c", &[(14, "$c")]);
    check("$b (type $un)", "$renamed (type $u)", "a renamed~ c", &[(8, "$u")]);
}

#[test]
fn a_keystroke_in_a_body_changes_the_analysis_in_place() {
    let (mut text, mut file) = (Text::new(MODULE.to_owned()), WatFile::new(MODULE));
    let first_instances = |file: &WatFile| file.analysis().functions[0].instances().as_ptr();
    let before = first_instances(&file);
    for (at, typed) in (MODULE.find("(call $log").unwrap()..).zip("(drop (i32.const 7))".chars()) {
        let change = text.replace(at..at, &typed.to_string());
        file.update(&text, change);
        assert_eq!(first_instances(&file), before, "{}", text.as_str());
        assert_eq!(live_view(file.analysis()), live_view(WatFile::new(text.as_str()).analysis()));
    }
}

fn live_view(analysis: &FileAnalysis) -> impl std::fmt::Debug + PartialEq + use<> {
    let view = |function: &Function| {
        let counts = function.counts().filter(|_| !function.is_stale());
        // Details find a body through its program, which must have followed the edits too.
        let in_program = |instance: &Instance| {
            assert!(
                analysis
                    .wasm_programs
                    .iter()
                    .any(|program| Arc::ptr_eq(program, &instance.body.wasm().unwrap().program))
            );
            (instance.text_range.clone(), instance.body.wasm().unwrap().subject().body().reader().as_bytes().to_vec())
        };
        let body = function.instances().first().filter(|_| !function.is_stale()).map(in_program);
        (
            function.name.clone(),
            function.module(),
            function.index(),
            function.place.clone(),
            function.state().clone(),
            counts,
            body,
        )
    };
    (analysis.functions.iter().map(view).collect::<Vec<_>>(), analysis.problems.clone())
}

fn all_counts(analysis: &FileAnalysis) -> Vec<Option<Counts>> {
    analysis.functions.iter().map(Function::counts).collect()
}

fn typed() -> impl Strategy<Value = &'static str> {
    let pieces = [
        "",
        "",
        "",
        "(",
        ")",
        " ",
        "\n",
        "\r",
        "\"",
        ";;",
        "(;",
        ";)",
        "(@a",
        "$a",
        "é",
        " nop ",
        "(func $n)",
        "(func ",
        "(param i64)",
        "(call $c)",
        "(module",
        "(type (func))",
        "(try (do",
        "(delegate 0)",
        "(export \"a\")",
    ];
    prop::sample::select(pieces.to_vec())
}

fn original() -> impl Strategy<Value = String> {
    let bare = MODULE["(module".len()..MODULE.len() - 2].to_owned();
    let script = format!("{MODULE}(assert_return (invoke \"a\"))\n(module quote \"(func)\")\n{MODULE}");
    let component = format!("(component\n (core module{} )\n (type (func))\n)", bare.replace("\n", "\n "));
    let with_errors = MODULE.replace("i32.add", "i32.ad").replace("(call $a", "(call $z");
    let crowded = with_errors.replace(")\n  (func", ")(func").replace(")\n  (data", ")(data");
    prop::sample::select(vec![MODULE.to_owned(), bare, script, component, with_errors, crowded])
}

#[test]
fn no_single_deletion_costs_a_function_its_lens() {
    // Joining a line to a comment does remove what is on it.
    for at in (0..MODULE.len()).filter(|&at| !MODULE[..at].ends_with("comment")) {
        let mut text = Text::new(MODULE.to_owned());
        let mut file = WatFile::new(MODULE);
        let change = text.replace(at..at + 1, "");
        file.update(&text, change);
        let with_numbers = file.analysis().functions.iter().filter(|function| function.counts().is_some());
        assert_eq!(with_numbers.count(), 3, "{}", text.as_str());
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_series_of_edits_gives_what_a_fresh_open_does(
        original in original(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, typed()), 1..5),
    ) {
        let mut file = WatFile::new(&original);
        let mut text = Text::new(original);
        for (at, removed, new) in edits {
            let start = text.as_str().floor_char_boundary(at.index(text.as_str().len()));
            let change = text.replace(start..text.as_str().floor_char_boundary(start + removed), new);
            file.update(&text, change);
            let fresh = WatFile::new(text.as_str());
            prop_assert_eq!(&file.outline, &fresh.outline, "{}", text.as_str());
            prop_assert_eq!(live_view(file.analysis()), live_view(fresh.analysis()), "{}", text.as_str());

            // Whatever `wast` and the validator take as a whole module, we take too, and nothing else.
            if text.as_str().starts_with("(module\n") && !text.as_str().contains("invoke") && !text.as_str().contains("(try") {
                let whole = wast::parser::ParseBuffer::new(text.as_str())
                    .and_then(|buffer| wast::parser::parse::<wast::Wat>(&buffer)?.encode())
                    .map(|bytes| analyse_binary(&Arc::new(bytes)));
                let valid = whole.ok().filter(|whole| whole.problems.is_empty());
                prop_assert_eq!(valid.is_some(), fresh.analysis().problems.is_empty(), "{}", text.as_str());
                prop_assert!(valid.is_none_or(|whole| all_counts(&whole) == all_counts(fresh.analysis())));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_printed_module_counts_as_its_binary(module in generated::any_module(), folded in any::<bool>()) {
        let mut text = String::new();
        let mut config = wasmprinter::Config::new();
        config.name_unnamed(true).fold_instructions(folded).print(&module, &mut wasmprinter::PrintFmtWrite(&mut text)).unwrap();
        // wasmprinter uses names for compact imports that it does not declare, so those go by number.
        let number_if_undeclared = |name: &regex::Captures| name[usize::from(!text.contains(&format!("{} (;", &name[0])))].to_owned();
        let text = regex::Regex::new(r"\$#(?:func|table|memory|global|tag)(\d+)").unwrap().replace_all(&text, number_if_undeclared);
        let buffer = wast::parser::ParseBuffer::new(&text).unwrap();
        let whole = wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap();
        let file = WatFile::new(&text);
        prop_assert_eq!(&file.analysis().problems, &[]);
        prop_assert_eq!(all_counts(file.analysis()), all_counts(&analyse_binary(&Arc::new(whole))));
    }
}
