use std::sync::Arc;

use super::*;
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::config::{Config, Target};
use crate::inputs::Checker;
use crate::toolchain::cache::{Cache, CacheSettings};

/// Paths are relative to a repository whose workspace is `app`.
enum Step {
    Save(&'static str, &'static str),
    Delete(&'static str),
    Link(&'static str, &'static str),
    Type(&'static str, &'static str),
    CloseBuffers,
    /// The build writes a file in the mirror.
    Generate(&'static str, &'static str),
    /// A standalone build is killed half-way through its changes.
    DieDisguising(&'static str),
    Expect(&'static str, Option<&'static str>),
}
use Step::*;

/// Syncs after each step, and checks that nothing but the user's own steps changes their tree.
fn check(steps: &[Step]) {
    let temporary = tempfile::tempdir().unwrap();
    let user = real_path(temporary.path()).join("my café");
    fs::create_dir_all(user.join(".git")).unwrap();
    fs::create_dir_all(user.join("app")).unwrap();
    let cache = Cache::new(CacheSettings { folder: temporary.path().join("cache"), max_bytes: u64::MAX });
    let (mut overlay, cancel) = (Overlay::default(), Cancel::default());
    let snapshot = || {
        let entries = ignore::WalkBuilder::new(&user).standard_filters(false).build().flatten();
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect::<HashMap<_, _>>()
    };
    for step in steps {
        match step {
            Save(name, text) => {
                fs::create_dir_all(folder_of(&user.join(name))).unwrap();
                fs::write(user.join(name), text).unwrap();
            }
            Delete(name) => remove(&user.join(name)).unwrap(),
            Link(name, target) => symlink(user.join(target), user.join(name)).unwrap(),
            Type(name, text) => overlay.insert(real_path(&user.join(name)), Arc::new(Text::new((*text).to_owned()))),
            CloseBuffers => overlay = Overlay::default(),
            Generate(..) | DieDisguising(_) | Expect(..) => {}
        }
        let before = snapshot();
        let mut mirror = Recorder::record(&Checker::new(overlay.clone()), |inputs| {
            let (config, remarking) = (&Config::default(), crate::toolchain::remarks::Remarking::No);
            let job = Job { cache: &cache, config, target: &Target::Wasm, inputs, cancel: &cancel, remarking };
            let mut mirror = Mirror::open(cache.lock(&"key", &cancel).unwrap(), &[user.join("app")], &job).unwrap();
            mirror.sync(Reach::Repository, &job).unwrap();
            mirror
        })
        .value;
        match step {
            Generate(name, text) => fs::write(mirror.path_of(&user.join(name)), text).unwrap(),
            DieDisguising(name) => mirror.disguise(&user.join(name), "disguised").unwrap(),
            Expect(name, text) => {
                let found = fs::read_to_string(mirror.path_of(&user.join(name))).ok();
                assert_eq!(found.as_deref(), *text, "{name}");
            }
            _ => {}
        }
        assert_eq!(snapshot(), before);
    }
}

#[test]
fn buffers_come_and_go() {
    for name in ["app/src/a.rs", "app/.hidden/a.rs", "shared/deep/a.rs"] {
        check(&[
            Save(name, "saved"),
            Expect(name, Some("saved")),
            Type(name, "typed"),
            Expect(name, Some("typed")),
            CloseBuffers,
            Expect(name, Some("saved")),
            Delete(name),
            Expect(name, None),
            Type(name, "never saved"),
            Expect(name, Some("never saved")),
        ]);
    }
}

#[test]
fn buffers_show_through_the_users_links() {
    check(&[
        Save("app/real/a.rs", "saved"),
        Save("b.rs", "saved"),
        Link("app/alias", "app/real"),
        Link("app/b.rs", "b.rs"),
        Link("app/circle", "app"),
        Type("app/alias/a.rs", "typed"),
        Type("b.rs", "typed"),
        Expect("app/alias/a.rs", Some("typed")),
        Expect("app/b.rs", Some("typed")),
    ]);
}

#[test]
fn a_folder_may_become_a_link_and_back() {
    check(&[
        Save("outside/a.rs", "outside"),
        Save("app/src/a.rs", "inside"),
        Delete("app/src"),
        Link("app/src", "outside"),
        Expect("app/src/a.rs", Some("outside")),
        Delete("app/src"),
        Save("app/src/a.rs", "inside"),
        Expect("app/src/a.rs", Some("inside")),
    ]);
}

#[test]
fn what_the_build_writes_stays_in_the_mirror() {
    check(&[
        Save("app/Cargo.lock", "old"),
        Generate("app/Cargo.lock", "resolved"),
        Generate("app/generated.rs", "generated"),
        Expect("app/Cargo.lock", Some("resolved")),
        Expect("app/generated.rs", Some("generated")),
        Save("app/Cargo.lock", "new"),
        Expect("app/Cargo.lock", Some("new")),
    ]);
}

#[test]
fn build_output_is_left_out() {
    check(&[Save("app/target/CACHEDIR.TAG", ""), Expect("app/target/CACHEDIR.TAG", None)]);
}

#[test]
fn a_half_changed_mirror_is_not_believed() {
    check(&[Save("app/a.rs", "saved"), DieDisguising("app/a.rs"), Expect("app/a.rs", Some("saved"))]);
}
