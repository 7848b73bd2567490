use std::fs;
use std::path::PathBuf;

use super::*;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::language::Driver;

struct Folder {
    path: PathBuf,
    overlay: Overlay,
    _temporary: tempfile::TempDir,
}

impl Folder {
    /// It has `a.c`.
    fn new() -> Folder {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Folder { path: real_path(temporary.path()), overlay: Overlay::default(), _temporary: temporary };
        folder.save("a.c", "#include \"a.h\"\nint a;");
        folder
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.path.join(name), text).unwrap();
    }

    fn edit(&mut self, name: &str, text: &str) {
        self.overlay.insert(self.path.join(name), Arc::new(Text::new(text.to_owned())));
    }

    fn checker(&self) -> Checker {
        Checker::new(self.overlay.clone())
    }
}

/// Whether what `read` has read is still current after `change`.
fn survives<T>(read: impl Fn(&Recorder, &Path) -> T, change: impl Fn(&mut Folder)) -> bool {
    let mut folder = Folder::new();
    let inputs = Recorder::record(&folder.checker(), |recorder| read(recorder, &folder.path)).inputs;
    assert!(folder.checker().is_current(&inputs));
    change(&mut folder);
    folder.checker().is_current(&inputs)
}

#[test]
fn a_source_rests_on_its_text_wherever_that_is() {
    let read = |recorder: &Recorder, folder: &Path| recorder.source(&folder.join("a.c"));
    assert!(survives(read, |folder| folder.save("a.c", "\u{feff}#include \"a.h\"\nint a;")));
    assert!(!survives(read, |folder| folder.save("a.c", "int b;")));
    assert!(!survives(read, |folder| folder.edit("a.c", "int b;")));
    assert!(!survives(read, |folder| fs::remove_file(folder.path.join("a.c")).unwrap()));
    assert!(survives(read, |folder| {
        folder.edit("a.c", "#include \"a.h\"\nint a;");
        folder.save("a.c", "int b;");
    }));
}

/// As `cp -p` and `rsync -t` leave it.
#[cfg(unix)]
#[test]
fn a_file_that_keeps_its_size_and_its_modification_time_has_still_changed() {
    let folder = Folder::new();
    let file = folder.path.join("a.c");
    // Only a stamp that has settled is trusted.
    while !Stamp::of(&file).unwrap().is_before(std::time::SystemTime::now()) {
        std::thread::yield_now();
    }
    let by_stamp = Recorder::record(&folder.checker(), |recorder| recorder.stamp(&file)).inputs;
    let by_content = Recorder::record(&folder.checker(), |recorder| recorder.source(&file)).inputs;
    assert!(folder.checker().is_current(&by_stamp) && folder.checker().is_current(&by_content));
    let written = modified(&file).unwrap();
    folder.save("a.c", "#include \"a.h\"\nint b;");
    fs::File::options().write(true).open(&file).unwrap().set_modified(written).unwrap();
    assert!(!folder.checker().is_current(&by_stamp) && !folder.checker().is_current(&by_content));
}

#[test]
fn content_ignores_buffers() {
    let read = |recorder: &Recorder, folder: &Path| recorder.saved_text(&folder.join("a.c"));
    assert!(survives(read, |folder| folder.edit("a.c", "int b;")));
    assert!(!survives(read, |folder| folder.save("a.c", "int b;")));
}

#[test]
fn directives_outlast_other_edits() {
    let read = |recorder: &Recorder, folder: &Path| recorder.directives(&folder.join("a.c"), Driver::Clang);
    assert!(survives(read, |folder| folder.edit("a.c", "int b;\n#include \"a.h\"")));
    assert!(!survives(read, |folder| folder.edit("a.c", "#include \"b.h\"")));
}

#[test]
fn a_file_that_was_sought_and_not_found_is_an_input() {
    let read = |recorder: &Recorder, folder: &Path| recorder.kind(&folder.join("b.h"));
    assert!(survives(read, |folder| folder.save("c.h", "")));
    assert!(!survives(read, |folder| folder.save("b.h", "")));
    assert!(!survives(read, |folder| folder.edit("b.h", "")));
}

#[test]
fn a_listing_rests_on_the_names_that_it_takes() {
    let read = |recorder: &Recorder, folder: &Path| recorder.children(folder, Names::Sources);
    assert!(survives(read, |folder| folder.save("a.c", "int b;")));
    assert!(survives(read, |folder| folder.save("a.o", "")));
    assert!(!survives(read, |folder| folder.save("b.c", "")));
    assert!(!survives(read, |folder| folder.edit("b.c", "")));
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_elsewhere_is_a_change() {
    let folder = Folder::new();
    let link = folder.path.join("link.c");
    folder.save("b.c", "#include \"a.h\"\nint a;");
    std::os::unix::fs::symlink("a.c", &link).unwrap();
    let inputs = Recorder::record(&folder.checker(), |recorder| recorder.source(&link)).inputs;
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("b.c", &link).unwrap();
    assert!(!folder.checker().is_current(&inputs));
}

#[test]
fn work_is_done_again_when_a_file_is_saved_under_it() {
    let folder = Folder::new();
    let file = folder.path.join("a.c");
    let recorded = Recorder::record_steadily(&Checker::of_saved_files(), &[], |recorder| {
        let text = fs::read_to_string(&file).unwrap();
        if text != "new" {
            folder.save("a.c", "new");
        }
        recorder.note_read(&file, Aspect::Source);
        text
    });
    assert_eq!(recorded.value, "new");
    assert!(folder.checker().is_current(&recorded.inputs));
}

#[test]
fn a_file_that_is_saved_under_every_attempt_is_never_current() {
    let folder = Folder::new();
    let mut text = String::new();
    let recorded = Recorder::record_steadily(&Checker::of_saved_files(), &[], |recorder| {
        text.push('x');
        folder.save("a.c", &text);
        recorder.note_read(&folder.path.join("a.c"), Aspect::Source);
    });
    assert!(!folder.checker().is_current(&recorded.inputs));
}

#[test]
fn changes_tell_an_edit_from_a_save() {
    let mut folder = Folder::new();
    let file = folder.path.join("a.c");
    let inputs = Recorder::record(&folder.checker(), |recorder| recorder.source(&file)).inputs;
    folder.edit("a.c", "new");
    let edited = folder.checker().changes(&inputs).unwrap();
    assert_eq!(edited.first, Input::Path(file, Aspect::Source));
    assert!(edited.has_unsaved_edit);
    assert_eq!(folder.checker().changes(&inputs).unwrap().fingerprint, edited.fingerprint);
    folder.save("a.c", "new");
    assert!(!folder.checker().changes(&inputs).unwrap().has_unsaved_edit);
}

#[test]
fn a_memo_hands_on_its_inputs_and_tries_a_failure_again() {
    let folder = Folder::new();
    let memo: Memo<(), String, ()> = Memo::default();
    let runs = std::cell::Cell::new(0);
    let ask = |checker: &Checker| {
        Recorder::record(checker, |caller| {
            memo.get(&(), caller, |recorder| {
                runs.set(runs.get() + 1);
                Some(recorder.source(&folder.path.join("a.c"))).filter(|text| text != "broken").ok_or(())
            })
        })
    };
    ask(&folder.checker());
    let reused = ask(&folder.checker());
    assert_eq!(runs.get(), 1);

    folder.save("a.c", "broken");
    let one_pass = folder.checker();
    assert!(!one_pass.is_current(&reused.inputs));
    assert_eq!((ask(&one_pass).value, ask(&one_pass).value, runs.get()), (Err(()), Err(()), 2));
    ask(&folder.checker());
    assert_eq!(runs.get(), 3);
}
