use super::WatFile;
use crate::code::wasm::tripwire::TRIPWIRE;
use crate::model::{FileAnalysis, State};

#[test]
fn one_function_fails_alone_in_text_and_in_a_binary() {
    let text = format!("(module (func $a) {TRIPWIRE} (func $c))");
    let buffer = wast::parser::ParseBuffer::new(&text).unwrap();
    let binary = wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap();
    let escaped: String = binary.iter().map(|byte| format!("\\{byte:02x}")).collect();
    for text in [&text, &format!("(module binary \"{escaped}\")")] {
        let file = WatFile::new(text);
        let FileAnalysis { functions, problems, .. } = &**file.analysis();
        let failed = State::Failed { reason: "a bug in irlens: on purpose; please report it".into() };
        let states: Vec<&State> = functions.iter().map(|function| function.state()).collect();
        assert_eq!((states, problems.len()), (vec![&State::Measured, &failed, &State::Measured], 1));
    }
}
