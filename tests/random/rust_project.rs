//! A cargo crate with several modules, whose counts change with a macro in another file and with a feature.

use super::dice::Dice;
use super::template::{Mistake, Template};

pub const CRATE: Template = Template {
    sources: &["src/lib.rs", "src/macros.rs", "src/outer.rs", "src/outer/inner.rs", "src/optional.rs"],
    settings_files: &["irlens.toml"],
    absent_at_first: &[],
    removable: &["src/outer/inner.rs", "src/optional.rs"],
    fixed: &[("Cargo.toml", "[package]\nname = 'ticks'\nversion = '0.1.0'\nedition = '2021'\n[features]\nmore = []\n")],
    has_previews: false,
    text,
};

fn text(path: &str, dice: &mut Dice, mistake: Mistake) -> String {
    let calls = format!("{}{}", "crate::tick(0); ".repeat(1 + dice.below(6)), mistake.as_statement());
    // Each function starts with a number of its own, so that the compiler cannot merge two of them.
    let function = |name: &str, number: u32| {
        format!("#[inline(never)]\npub fn {name}() {{ unsafe {{ crate::tick({number}); shared!(); {calls} }} }}\n")
    };
    match path {
        "irlens.toml" => format!("cargo.features = [{}]\n", dice.pick(&["", "'more'"])),
        "src/macros.rs" => {
            format!("macro_rules! shared {{ () => {{ {calls} #[cfg(feature = \"more\")] crate::tick(9); }} }}\n")
        }
        "src/lib.rs" => {
            let optional = dice.pick(&["", "pub mod optional;\n"]);
            let declarations = "#[macro_use]\nmod macros;\npub mod outer;\nextern \"C\" { fn tick(number: u32); }\n";
            format!("{declarations}{optional}{}", function("root", 1))
        }
        "src/outer.rs" => format!("pub mod inner;\n{}", function("outer", 2)),
        "src/outer/inner.rs" => function("inner", 3),
        _ => function("optional", 4),
    }
}
