use std::fs;

use super::*;

fn parse(text: &str) -> Result<Config, ConfigError> {
    Config::parse(Path::new("/p/irlens.toml"), text)
}

#[test]
fn errors_name_the_file_the_line_and_the_fault() {
    let check = |text: &str, line: u32, fault: &str| {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let error = parse(&text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("/p/irlens.toml:{line}: ")), "{error}");
            assert!(error.contains(fault), "{error}");
        }
    };
    check("\nartefacts = []", 2, "unknown field `artefacts`");
    check("file = 'x'", 1, "unknown field `file`");
    check("[clang]\n\nflag = []", 3, "unknown field `flag`");
    check("[clang]\nflags = '-O2'", 2, "expected a sequence");
    check("target = native", 1, "in quotes");
    check("target = thumbv7m-none-eabi", 1, "in quotes");
    check("target = wasm", 1, "quote");
    check("[budget]\ninsts = 1", 1, "`[[budget]]`");
    check("[clang]\nflags = ['-flto']", 2, "`-flto`");
    check("[clang]\noptimization = 'fast'", 2, "`Oz`");
    check("[cargo]\ntarget = 'x86_64-unknown-linux-gnu'", 2, "not a WebAssembly target");
    check("build_timeout = 0", 1, "nonzero");
    check("\n[cargo", 2, "]");
    check("[[budget]]\ninst = 1", 2, "unknown field `inst`");
    check("[[budget]]\ninsts = 1\n[[budget]]\nfiles = '*'", 3, "no limit");
    check("[[budget]]\ninsts = -1", 2, "`-1`, expected a whole number from 0");
    check("[[budget]]\ntotal = 5", 2, "expected a table");
    check("build_timeout = '5'", 1, "expected a nonzero whole number");
    check("exclude = ['a{']", 1, "glob");
    check("[[budget]]\ninsts = 1\nfiles = 'a{'", 3, "glob");
    check("[[budget]]\ntotal.size = 1", 2, "unknown field `size`");
    check("[[budget]]\n\ngrowth.insts = '5'", 3, "percentage");
    check("\n[[weval]]\nlog = 'a.log'", 2, "missing field `module`");
}

#[test]
fn paths_start_at_the_file() {
    let config = parse("\u{feff}artifacts = ['./a.wasm']\r\nclang.path = 'sdk/clang'").unwrap();
    assert_eq!(config.artifacts, [Path::new("/p/a.wasm")]);
    assert_eq!(config.clang.path.unwrap(), Path::new("/p/sdk/clang"));
    let by_name = parse("clang.path = 'clang-19'").unwrap();
    assert_eq!(by_name.clang.path.unwrap(), Path::new("clang-19"));
}

#[test]
fn exclude_matches_files_and_the_folders_above_them() {
    let config = parse("exclude = ['contrib/', './gen/*.c', '**/*_test.c']").unwrap();
    for excluded in ["/p/contrib/a/b.c", "/p/gen/a.c", "/p/a_test.c", "/p/src/a_test.c"] {
        assert!(config.excludes(Path::new(excluded)), "{excluded}");
    }
    for kept in ["/p/src/contrib/a.c", "/p/gen/deep/a.c", "/p/a.c", "/contrib/a.c"] {
        assert!(!config.excludes(Path::new(kept)), "{kept}");
    }
}

#[test]
fn the_nearest_file_wins() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("a/b")).unwrap();
    fs::write(root.path().join(FILE_NAME), "build_timeout = 1").unwrap();
    fs::write(root.path().join("a").join(FILE_NAME), "build_timeout = 2").unwrap();
    let seconds = |path| Config::find(&root.path().join(path)).unwrap().build_timeout().as_secs();
    assert_eq!([seconds("a/b/x.c"), seconds("a"), seconds("x.c")], [2, 2, 1]);
}
