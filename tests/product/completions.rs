//! The completion scripts as text. `tests/completions` types into the real shells.

use crate::support::Project;

#[test]
fn each_shell_gets_the_commands_and_their_options() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let output = project.run(&["completions", shell]);
        assert_eq!((output.status, output.stderr.as_str()), (0, ""));
        assert!(["doctor", "weval-log", "group-by"].iter().all(|word| output.stdout.contains(word)), "{shell}");
    }
    project.assert_refused(&["completions", "csh"], "possible values: bash");
}
