use super::*;

const TEXT: &str = r#"
#[cfg(all(unix, feature = "a"))] #[inline] pub fn one<A, B>() where A: Copy, B: Copy { two() }
fn three() { match 0 { #[cfg(windows)] 0 => 1, _ => four() } }
mod inner { #![cfg(any(not(unix), false))] fn five() {} }
cfg_if! { if #[cfg(windows)] { mod six; } else if #[cfg(unix)] { mod seven; } else { mod eight; } }
#[cfg(version("2"))] fn nine() {}
// #[cfg(windows)]
fn ten() {}
#[test] fn eleven() {}
"#;

#[test]
fn each_gate_covers_its_item_and_names_the_part_that_fails() {
    let options = ["unix".to_owned()];
    for text in [TEXT.to_owned(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
        let gates = Gates::of(&text).gates;
        let failing = |word: &str| {
            let mut around = gates.iter().filter(|gate| gate.range.contains(&text.find(word).unwrap()));
            around.find_map(|gate| gate.predicate.failing_part(&options)).map(Predicate::to_string)
        };
        for (word, expected) in [
            ("two", Some(r#"feature = "a""#)),
            ("three", None),
            ("four", None),
            ("five", Some("any(not(unix), false)")),
            ("six", Some("windows")),
            ("seven", None),
            ("eight", Some("not(unix)")),
            ("nine", None),
            ("ten", None),
            ("eleven", Some("test")),
        ] {
            assert_eq!(failing(word).as_deref(), expected, "{word}");
        }
    }
}

#[test]
fn a_text_may_break_off_anywhere() {
    let text = format!("{TEXT}#[cfg_attr(unix, path = \"a.rs\")] mod r#a;");
    for end in 0..=text.len() {
        assert!(Gates::of(&text[..end]).gates.iter().all(|gate| gate.range.end <= end));
    }
}

#[test]
fn a_module_may_stand_in_one_with_a_raw_name() {
    assert_eq!(Gates::of("mod a { mod r#async { mod b; } }").modules[0].enclosing, ["a", "async"]);
}
