//! Files that git stores in another form than the working tree has, as git LFS does.
#![cfg(unix)]

use serde_json::json;

use crate::support::{Project, changes, sized};
use crate::{commit, git, trusted};

#[test]
fn the_lens_and_the_diff_read_a_revision_through_its_filter() {
    let project = Project::new(&[("src/a.wat", &sized("f", 2)), (".gitattributes", "src/*.wat filter=packed")]);
    for arguments in ["init", "config filter.packed.clean gzip", "config filter.packed.smudge gunzip"] {
        git(&project, arguments);
    }
    commit(&project);
    project.write("src/a.wat", sized("f", 3));
    assert_eq!(changes(&project.diff(&["--base", "HEAD"])), ["changed src/a.wat f 2 3"]);

    let mut client = trusted(&project, json!({ "lens": { "counts": ["insts"] }, "delta": { "base": "HEAD" } }));
    let uri = project.uri("src/a.wat");
    client.open(&uri, &sized("f", 3));
    client.titles_when(&uri, |titles| titles == ["0: 3 insts (+1)"]);
}
