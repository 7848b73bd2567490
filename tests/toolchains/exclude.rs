//! The key `exclude` of `irlens.toml`.

use crate::committed;
use crate::support::paths;

const GOOD: &str = "int f(int *p) { return p[0]; }\n";
const FOR_ANOTHER_PLATFORM: &str = "#include <windows.h>\nint g(void) { return 0; }\n";

#[test]
fn what_is_excluded_is_in_no_report_diff_or_check_unless_it_is_named() {
    let budget = "[[budget]]\ninsts = 5\ngrowth.insts = 0\n";
    let project = committed(&[("a.c", GOOD), ("contrib/win/b.c", FOR_ANOTHER_PLATFORM), ("irlens.toml", budget)]);
    assert_eq!(project.run(&["check", "--base", "HEAD"]).status, 2);

    // The revision has no `exclude` yet.
    project.write("irlens.toml", format!("exclude = ['contrib']\n{budget}"));
    assert_eq!(paths(&project.report(&[])), ["a.c"]);
    assert_eq!(project.run(&["check", "--base", "HEAD"]).status, 0);
    assert_eq!(project.run(&["diff", "--base", "HEAD"]).status, 0);
    for named in ["contrib", "contrib/win", "contrib/win/b.c"] {
        assert_eq!(paths(&project.report(&["--no-build", named])), ["contrib/win/b.c"]);
    }
}
