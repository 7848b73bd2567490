//! The instances of generics: those that other crates and files make, and those that `irlens.toml` asks for.

use serde_json::{Value, json};

use crate::dependencies::{await_title, editing};
use crate::rust::manifest;
use crate::support::{Project, four_counts, function, functions, schema_error};

/// One load for every type of up to 64 bits. The optimiser would move a plain one to the caller.
const FIRST: &str = "#[inline(never)]\npub fn first<T: Copy>(p: &T) -> T { unsafe { std::ptr::read_volatile(p) } }\n";

fn main_with(type_name: &str) -> String {
    format!("use std::hint::black_box;\nfn main() {{ black_box(a::first(black_box(&1{type_name}))); }}\n")
}

/// Each as `NAME by MAKER, MAKER`.
fn instances(function: &Value, key: &str) -> Vec<String> {
    let describe = |instance: &Value| {
        let makers = instance["made_by"].as_array().unwrap().iter().map(|maker| maker.as_str().unwrap());
        format!("{} by {}", instance["name"].as_str().unwrap(), Vec::from_iter(makers).join(", "))
    };
    let mut all = Vec::from_iter(function[key].as_array().into_iter().flatten().map(describe));
    all.sort();
    all
}

#[test]
fn a_generic_has_the_instances_of_the_whole_workspace() {
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'between', 'app', 'broken']\nresolver = '2'"),
        ("a/Cargo.toml", &manifest("a", "")),
        ("a/src/lib.rs", &format!("pub mod plain;\n{FIRST}")),
        ("a/src/plain.rs", "#[inline(never)]\npub fn second(p: &(u32, u32)) -> u32 { p.1 }"),
        ("a/src/main.rs", &main_with("u32")),
        ("a/examples/demo.rs", &main_with("u32")),
        ("between/Cargo.toml", &manifest("between", "[dependencies]\na.path = '../a'")),
        ("between/src/lib.rs", "pub use a::first;"),
        ("app/Cargo.toml", &manifest("app", "[dependencies]\nbetween.path = '../between'")),
        ("app/src/main.rs", &main_with("u64").replace("a::", "between::")),
        ("broken/Cargo.toml", &manifest("broken", "[dependencies]\na.path = '../a'")),
        ("broken/src/main.rs", "fn main() { missing() }"),
    ]);
    // A file without generics has no use for the broken member, and so no warning.
    project.report(&["a/src/plain.rs"]);

    let output = project.run(&["report", "--format=json", "a/src/lib.rs"]);
    assert_eq!(output.status, 0);
    assert!(
        output.problems().starts_with("warning: ") && output.stderr.contains("`broken (bin)`"),
        "{}",
        output.stderr
    );
    let report = output.json();
    assert_eq!(schema_error("report", &report), None);
    let expected = ["a::first<u32> by a (bin), demo (example)", "a::first<u64> by app (bin)"];
    assert_eq!(instances(function(&report, "first"), "instances"), expected);
    assert_eq!(function(&report, "first")["incomplete"], true);
    assert_eq!([&report["totals"]["functions"], &report["totals"]["insts"]], [2, 2]);

    project.write("irlens.toml", "exclude = ['broken']");
    let whole = project.report(&[]);
    assert_eq!(instances(function(&whole, "first"), "instances"), expected);
    let real = functions(&whole).into_iter().filter(|function| function["standalone"] == false);
    let insts: u64 = real.filter_map(|function| function["counts"]["insts"].as_u64()).sum();
    assert_eq!(whole["totals"]["insts"], insts);
    assert!(!whole["external"].to_string().contains("a::first"));

    let ranking = project.run(&["stats", "--generics", "--format=json"]).json();
    let first = ranking["generics"].as_array().unwrap().iter().find(|generic| generic["name"] == "a::first").unwrap();
    assert_eq!([&first["copies"], &first["counts"]["insts"]], [2, 2]);

    // The instance of a member that no longer builds has not gone.
    project.save_report("before.json", &["a/src/lib.rs"]);
    project.write("app/src/main.rs", "fn main() { missing() }");
    let diff = project.run(&["diff", "--format=json", "before.json", "a/src/lib.rs"]).json();
    assert_eq!(diff["comparable"], false);
    assert!(diff["functions"][0]["note"].as_str().unwrap().starts_with("incomplete"), "{diff}");
}

#[test]
fn the_editor_follows_the_instances_of_other_crates() {
    let project =
        Project::new(&[("Cargo.toml", &manifest("a", "")), ("src/lib.rs", FIRST), ("src/main.rs", &main_with("u32"))]);
    let (mut client, uri) = editing(&project, "src/lib.rs", "change");
    await_title(&mut client, &uri, ": 1 inst");
    let hover = client.hover(&uri, (1, 8)).unwrap();
    assert!(hover.contains("`first<u32>`: 1 inst, made by `a (bin)`"), "{hover}");

    project.write("examples/demo.rs", main_with("u64"));
    await_title(&mut client, &uri, ": 2 insts · 2 instances");

    // The library's own build ends first, and must not make the old instances look current.
    client.set_text(&uri, &FIRST.replace("unsafe {", "unsafe { std::ptr::read_volatile(p);"));
    let is_current = |title: &String| !title.ends_with("stale") && !title.contains("building");
    assert_eq!(client.titles_when(&uri, |titles| is_current(&titles[0])), ["1: 4 insts · 2 instances"]);

    project.write("examples/demo.rs", "fn main() { missing() }");
    await_title(&mut client, &uri, ": 2 insts · incomplete");
}

#[test]
fn rust_instances_can_be_asked_for() {
    let private = "struct Pair<T>(T, T);\nimpl<T: Copy> Pair<T> { fn second(&self) -> T { self.1 } }\n\
                   fn same(a: impl Copy) -> impl Copy { a }\n";
    let entries = "[cargo]\ninstantiate = [\n'a::first::<u64>',\n'first::<String>',\n'private::Pair::<u8>::second',\n\
                   'frist::<u8>',\n'same as fn(u32) -> _',\n'of_b::<u8>',\n]";
    let project = Project::new(&[
        ("Cargo.toml", &manifest("a", "")),
        (
            "src/lib.rs",
            &format!("mod private;\n{FIRST}#[inline(never)]\npub fn user(p: &u32) -> u32 {{ first(p) + 1 }}"),
        ),
        ("src/private.rs", private),
        ("b/Cargo.toml", &manifest("b", "")),
        ("b/src/lib.rs", "pub fn of_b<T>() {}"),
        ("irlens.toml", entries),
    ]);
    let output = project.run(&["report", "--format=json", "src"]);
    let mut errors = Vec::from_iter(output.stderr.lines().filter_map(|line| Some(line.split_once("irlens.toml:")?.1)));
    errors.sort();
    assert_eq!((output.status, errors.len()), (2, 2), "{}", output.stderr);
    assert!(errors[0].starts_with("4: ") && errors[0].contains("String: Copy"), "{}", errors[0]);
    assert!(errors[1].starts_with("6: ") && errors[1].contains("cannot find value `frist`"), "{}", errors[1]);

    let report = output.json();
    assert_eq!(schema_error("report", &report), None);
    assert_eq!(instances(function(&report, "first"), "instances"), ["a::first<u32> by a (lib)"]);
    assert_eq!(instances(function(&report, "first"), "standalone_instances"), ["a::first<u64> by a (lib)"]);
    for (name, insts) in [("Pair::second", 1), ("same", 0)] {
        assert_eq!(four_counts(function(&report, name))[1], insts, "{name}");
        assert_eq!([&function(&report, name)["standalone"], &function(&report, name)["stale"]], [true, false]);
    }
    assert_eq!(report["totals"]["functions"], 2);
    let listing = project.run(&["show", "src/lib.rs", "a::first<u64>", "--ir"]).stdout;
    assert!(
        listing.contains("i64.load") && listing.contains("standalone") && !listing.contains("i32.load"),
        "{listing}"
    );
}

#[test]
fn generics_that_a_macro_writes_and_namesakes_in_one_file_get_their_instances() {
    let written = format!("{FIRST}pub fn asked<T: Copy>(p: &T) -> T {{ *p }}\npub fn idle<T>() {{}}");
    let project = Project::new(&[
        ("Cargo.toml", &manifest("a", "")),
        ("src/lib.rs", &format!("mod twins;\nmacro_rules! make {{ () => {{\n{written}\n}} }}\nmake!();")),
        ("src/twins.rs", "mod x { fn twin<T>() {} }\nmod y { fn twin<T>() {} }"),
        ("src/main.rs", &main_with("u32")),
        ("irlens.toml", "cargo.instantiate = ['first::<u64>', 'asked::<u8>', 'twin::<u8>', 'twin::<T>']"),
    ]);
    let output = project.run(&["report", "--mir", "--format=json", "src/lib.rs", "src/twins.rs"]);
    let errors = Vec::from_iter(output.stderr.lines().filter(|line| line.contains("cannot instantiate")));
    assert!(errors.len() == 1 && errors[0].contains("put your own type"), "{}", output.stderr);
    let report = output.json();
    assert_eq!(instances(function(&report, "first"), "instances"), ["a::first<u32> by a (bin)"]);
    assert_eq!(instances(function(&report, "first"), "standalone_instances"), ["a::first<u64> by a (lib)"]);
    for name in ["asked", "x::twin", "y::twin"] {
        assert_eq!(
            [&function(&report, name)["standalone"], &function(&report, name)["stale"]],
            [true, false],
            "{name}"
        );
    }
    assert_eq!(function(&report, "idle")["reason"], "from a macro, no code of its own");
    assert_eq!([&report["totals"]["functions"], &report["totals"]["insts"]], [1, 1]);
}

#[test]
fn a_code_action_adds_an_entry_whose_error_shows_until_it_is_completed() {
    let project = Project::new(&[("irlens.toml", "# Ours\n"), ("lib.rs", FIRST)]);
    let (mut client, uri) = editing(&project, "lib.rs", "change");
    await_title(&mut client, &uri, "no code until instantiated");
    let at = json!({ "line": 1, "character": 0 });
    let params = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    let actions = client.request("textDocument/codeAction", params);
    let mut commands = actions.as_array().unwrap().iter().map(|action| &action["command"]);
    let command = commands.find(|command| command["command"] == "irlens.instantiate").unwrap();
    client.execute("irlens.instantiate", command["arguments"].clone());
    client.apply_next_edit();
    let settings = std::fs::read_to_string(project.root.join("irlens.toml")).unwrap();
    assert_eq!(settings, "# Ours\n\n[cargo]\ninstantiate = [\"first::<T>\"]\n");

    let published = client.take(|message| message["params"]["diagnostics"][0]["range"]["start"]["line"] == 3);
    assert_eq!(published["params"]["uri"], project.uri("irlens.toml"));
    project.write("irlens.toml", settings.replace("<T>", "<u32>"));
    await_title(&mut client, &uri, ": 1 inst · standalone instance");
    client.take(|message| {
        message["params"]["uri"] == project.uri("irlens.toml") && message["params"]["diagnostics"] == json!([])
    });
}

#[test]
fn templates_can_be_asked_for() {
    let header = "namespace n { template <class T> T first(const T *p) { return p[0]; } }\n\
                  template <class T> struct Box { T value; T get() const { return value; } };\n\
                  template <class T> T pick(T *p) { return p[1]; }\n\
                  template <class T> T pick(T *p, int) { return p[2]; }\n";
    let entries = "clang.instantiate = [\n'first<int>',\n'first<void>',\n'Box<int>',\n'int pick<int>(int *)',\n]";
    let project = Project::new(&[("t.h", header), ("a.cpp", "#include \"t.h\""), ("irlens.toml", entries)]);
    for target in ["--target=wasm", "--target=native"] {
        let output = project.run(&["report", "--format=json", target]);
        let errors = Vec::from_iter(output.stderr.lines());
        assert!(
            errors.len() == 1 && errors[0].contains("irlens.toml:3: cannot instantiate `first<void>`"),
            "{errors:?}"
        );
        let report = output.json();
        let found = functions(&report).into_iter().map(|function| function["standalone"] == true);
        assert_eq!(Vec::from_iter(found), [true, true, true, false], "{target}");
        assert_eq!(instances(function(&report, "n::first"), "instances"), ["int n::first<int>(int const*) by a.cpp"]);
    }
}

#[test]
fn a_report_on_a_header_has_the_instances_of_any_number_of_files() {
    let project = Project::new(&[
        ("irlens.toml", ""),
        ("t.h", "template <int N> __attribute__((noinline)) int nth(const int *p) { return p[N]; }\n"),
        ("users/z.cpp", "#include \"../t.h\"\nthis does not compile"),
    ]);
    for number in 0..9 {
        let text = format!("#include \"../t.h\"\nint use{number}(int *p) {{ return nth<{}>(p); }}", number / 8);
        project.write(&format!("users/{number}.cpp"), text);
    }
    let output = project.run(&["report", "--format=json", "t.h"]);
    assert!(output.status == 0 && output.stderr.contains("`z.cpp`"), "{}", output.stderr);
    assert_eq!(instances(function(&output.json(), "nth"), "instances")[1], "int nth<1>(int const*) by users/8.cpp");
}
