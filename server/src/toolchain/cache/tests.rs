use super::*;
use crate::inputs::Aspect;

fn cache(folder: &TempDir, max_bytes: u64) -> Cache {
    Cache::new(CacheSettings { folder: folder.path().join("cache"), max_bytes })
}

/// Asks for a record of 1,000 bytes that rests on a file, and tells whether the cache had it.
fn is_hit(cache: &Cache, key: &str, file: &Path) -> bool {
    let mut is_hit = true;
    let record = Recorder::unrecorded(|caller| {
        cache.remember(&key, &[], caller, |recorder| {
            is_hit = false;
            recorder.observe(file, Aspect::Source);
            Ok(Record { value: fs::read_to_string(file).ok(), bytes: vec![b'\n'; 1000] })
        })
    });
    let record = record.unwrap();
    assert_eq!((record.value, record.bytes), (fs::read_to_string(file).ok(), vec![b'\n'; 1000]));
    is_hit
}

#[test]
fn records_are_found_by_content() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.c");
    let check = |key, text, expected| {
        fs::write(&file, text).unwrap();
        assert_eq!(is_hit(&cache(&folder, u64::MAX), key, &file), expected, "{key} {text}");
    };
    check("O2", "one", false);
    check("O2", "one", true);
    check("O2", "two", false);
    check("O2", "one", true);
    check("O3", "one", false);
}

#[test]
fn a_damaged_record_is_not_believed() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, file) = (cache(&folder, u64::MAX), folder.path().join("a.c"));
    is_hit(&cache, "key", &file);
    for entry in fs::read_dir(cache.root.join("records")).unwrap().flatten() {
        if entry.metadata().unwrap().len() > 1000 {
            File::options().write(true).open(entry.path()).unwrap().set_len(500).unwrap();
        }
    }
    assert!(!is_hit(&cache, "key", &file));
}

#[test]
fn work_is_repeated_when_a_file_is_saved_under_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.c");
    fs::write(&file, "one").unwrap();
    let record = Recorder::unrecorded(|caller| {
        cache(&folder, u64::MAX).remember(&"key", &[], caller, |recorder| {
            let text = fs::read_to_string(&file).unwrap();
            if text == "one" {
                fs::write(&file, "two").unwrap();
            }
            recorder.note_read(&file, Aspect::Source);
            Ok(Record::new(text))
        })
    });
    assert_eq!(record.unwrap().value, "two");
}

#[test]
fn records_stay_within_the_bound() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache(&folder, 20_000);
    for key in 0..60 {
        is_hit(&cache, &key.to_string(), &folder.path().join("a.c"));
        assert!(cache.used_bytes() <= 20_000);
    }
    assert!(cache.used_bytes() > 10_000);
}

#[test]
fn the_oldest_folder_that_is_not_in_use_goes_first() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache(&folder, 3500);
    let fill = |age: u64| {
        let locked = cache.lock(&age, &Cancel::default()).unwrap();
        fs::write(locked.path.join("data"), [0; 1000]).unwrap();
        cache.measure(&locked).unwrap();
        let size_file = File::options().write(true).open(locked.path.join(eviction::SIZE_FILE));
        size_file.unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        locked
    };
    let in_use = fill(400);
    // A child that another test is starting can hold a copy of a dropped lock for a moment.
    let release = |locked: LockedFolder| locked._lock.unlock().map(|()| locked.path).unwrap();
    let others = [300, 200, 100].map(|age| release(fill(age)));
    assert!(in_use.path.exists());
    assert_eq!(others.map(|path| path.exists()), [false, true, true]);
}

#[test]
fn a_folder_has_one_user_and_waiting_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) = (cache(&folder, u64::MAX), cache(&folder, u64::MAX));
    let held = first.lock(&"key", &Cancel::default()).unwrap();
    let cancel = Cancel::default();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| second.lock(&"key", &cancel).err());
        second.lock(&"other key", &cancel).unwrap();
        cancel.cancel();
        assert_eq!(waiter.join().unwrap(), Some(BuildError::Cancelled));
    });
    let name = held.path.file_name().unwrap().to_str().unwrap().to_owned();
    assert!(second.try_lock(&name).unwrap().is_none());
    drop(held);
    second.lock(&"key", &Cancel::default()).unwrap();
}

#[test]
fn an_unwritable_cache_names_the_remedy() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cache"), "a file in the way").unwrap();
    let error = cache(&folder, u64::MAX).scratch().unwrap_err();
    assert_eq!(error.reason, "cache not writable");
    assert!(error.message.contains("IRLENS_CACHE_DIR"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_cache_that_has_become_unwritable_always_says_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(CacheSettings { folder: folder.path().to_owned(), max_bytes: 1000 });
    fs::create_dir(cache.root()).unwrap();
    std::os::unix::fs::symlink("/proc", cache.root().join("scratch")).unwrap();
    assert_eq!(cache.scratch().unwrap_err(), cache.scratch().unwrap_err());
}
