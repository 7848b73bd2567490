//! MIR in the server: its lens, its deltas, and its listing on demand.

use serde_json::json;

use crate::support::{Client, Project};
use crate::{committed, settled, trusted};

const GENERIC: &str = "pub fn first<T>(p: &(u8, u8, T)) -> u8 { p.0 }
#[inline(never)] pub fn plain(x: u8) -> u8 { x ^ 1 }
macro_rules! maker { ($name:ident) => { pub fn $name<T>(_: &T) {} } }
maker!(one); maker!(two); maker!(three); maker!(four);
#[derive(Clone)] pub struct Wrapper<T>(pub T);
pub async fn later() {}
";
const FIRST: &str = "0: MIR: 1 block · 2 insts · 0 calls · 1 addr op · no code until instantiated";
/// It reads both fields and joins them.
const GROWN: &str = "0: MIR: 1 block · 4 insts (+2) · 0 calls · 2 addr ops (+1) · ";

fn first_title_when(client: &mut Client, uri: &str, start: &str, is_stale: bool) {
    client.titles_when(uri, |titles| titles[0].starts_with(start) && titles[0].ends_with(" · stale") == is_stale);
}

#[test]
fn a_function_without_compiled_counts_has_a_lens_of_mir_with_deltas_and_stale_marks() {
    let project = committed(&[("lib.rs", GENERIC)]);
    let (mut client, uri) = (trusted(&project, json!({ "log": { "level": "info" } })), project.uri("lib.rs"));
    client.open(&uri, GENERIC);
    let titles = client.titles_when(&uri, |titles| titles[0].starts_with(FIRST));
    let made = "2: MIR: 4 blocks · 4 insts · 0 calls · 0 addr ops · sum of 4 generated functions, with no code";
    let starts = [FIRST, "1: 2 blocks · ", made, "5: MIR: "];
    assert_eq!(titles.len(), starts.len(), "{titles:?}");
    assert!(titles.iter().zip(starts).all(|(title, start)| title.starts_with(start)), "{titles:?}");
    assert!(titles[3].ends_with(" · async, compiled where it is awaited"), "{titles:?}");

    let grown = GENERIC.replace("p.0", "p.0 ^ p.1");
    client.set_text(&uri, &grown);
    let at_once = client.titles(&uri).remove(0);
    assert!(at_once.starts_with(FIRST) && at_once.ends_with(" · stale"), "{at_once}");
    first_title_when(&mut client, &uri, GROWN, false);
    let hover = client.hover(&uri, (0, 8)).unwrap();
    assert!(hover.contains("Since the last save: +2 insts, +1 addr op"), "{hover}");

    // A click on the lens opens the MIR.
    let command = client.lenses(&uri).remove(0)["command"].take();
    let view = client.execute(command["command"].as_str().unwrap(), command["arguments"].clone());
    assert!(view["text"].as_str().unwrap().contains("  _0 = BitXor("), "{view}");
    assert_eq!(view["graph"][0]["blocks"][0]["insts"], 4);

    let changes = client.execute("irlens.showChanges", command["arguments"].clone());
    let [before, after] = ["before", "after"].map(|side| changes[side].as_str().unwrap());
    assert!(before.ends_with("bb0:\n  _0 = copy ((*_1).0: u8)\n  return\n") && after.contains("BitXor("), "{changes}");
    assert_eq!([&changes["changed"], &changes["stale"]], [true, false]);

    // Only the revision lacks the edit now.
    client.save(&project, "lib.rs", &grown);
    first_title_when(&mut client, &uri, "0: MIR: 1 block · 4 insts · ", false);
    client.configure(json!({ "log": { "level": "info" }, "delta": { "base": "HEAD" } }));
    first_title_when(&mut client, &uri, GROWN, false);

    // Text that does not compile is not given to rustc a second time, and the last numbers stay.
    client.set_text(&uri, &grown.replace("p.1", "p.9"));
    while !client.hover(&uri, (0, 8)).unwrap().contains("no field") {
        client.next("workspace/codeLens/refresh");
    }
    first_title_when(&mut client, &uri, "0: MIR: 1 block · 4 insts · ", true);
    client.set_text(&uri, &grown);
    first_title_when(&mut client, &uri, GROWN, false);
    let log = client.log();
    let mut of_mir = log.lines().filter(|line| line.contains("making the MIR")).peekable();
    assert!(of_mir.peek().is_some() && of_mir.all(|line| !line.contains("failed")), "{log}");
}

#[test]
fn mir_is_built_for_a_file_with_compiled_counts_only_when_the_user_asks() {
    let text = "#[inline(never)] pub fn second(p: &(u8, u32)) -> u32 { p.1 }\n";
    let project = Project::new(&[("lib.rs", text)]);
    let (mut client, uri) = (trusted(&project, json!({ "log": { "level": "info" } })), project.uri("lib.rs"));
    client.open(&uri, text);
    let titles = settled(&mut client, &uri);

    let at = json!({ "line": 0, "character": 26 });
    let request = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    let action = client.request("textDocument/codeAction", request)[0].take();
    assert_eq!(action["title"], "Show MIR");
    assert!(!client.log().contains("MIR"), "{}", client.log());
    let view = client.execute(action["command"].as_str().unwrap(), action["arguments"].clone());
    let lines = Vec::from_iter(view["text"].as_str().unwrap().lines());
    assert_eq!(lines[1], ";; MIR: 1 block · 2 insts · 0 calls · 1 addr op");
    let read = lines.iter().position(|line| line.starts_with("  _0 = copy ((*_1).1: u32)")).unwrap();
    assert!(view["sources"].as_array().unwrap().contains(&json!({ "line": read, "uri": uri, "sourceLine": 0 })));
    assert_eq!(client.titles(&uri), titles);
}
