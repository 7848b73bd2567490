use proptest::prelude::*;

use super::*;
use crate::base::seeded::seeded;
use crate::inputs::Input;

const DEBOUNCE: u64 = 300;

/// A scheduler with room for two, and a clock that the test moves.
struct Bench {
    scheduler: Scheduler<&'static str>,
    now: Instant,
    cancels: HashMap<&'static str, Cancel>,
}

/// A task's name gives its placement: `rust` or else clang, `saved` for the background, and the lane after `@`.
fn placement(task: &str) -> Placement {
    Placement {
        pool: Pool::Builds(if task.contains("rust") { Driver::Cargo } else { Driver::Clang }),
        lane: task.split_once('@').map(|(_, lane)| lane.into()),
        priority: if task.contains("saved") { Priority::Background } else { Priority::Foreground },
    }
}

impl Bench {
    fn new(trigger: Trigger, tasks: &[&'static str]) -> Bench {
        let scheduler = Scheduler::new(2, trigger, Duration::from_millis(DEBOUNCE));
        let mut bench = Bench { scheduler, now: Instant::now(), cancels: HashMap::new() };
        tasks.iter().for_each(|task| bench.want(task));
        bench
    }

    /// With the task `a`, whose result is current.
    fn at_rest(trigger: Trigger) -> Bench {
        let mut bench = Bench::new(trigger, &["a"]);
        assert_eq!(bench.after(0), ["a"]);
        assert!(bench.scheduler.finished(&"a"));
        bench.scheduler.checked(&"a", None, bench.now);
        bench
    }

    fn want(&mut self, task: &'static str) {
        self.scheduler.want(&task, placement(task), String::new, self.now);
    }

    /// The tasks that start.
    fn after(&mut self, milliseconds: u64) -> Vec<&'static str> {
        self.now += Duration::from_millis(milliseconds);
        let starts = self.scheduler.start_due(self.now);
        self.cancels.extend(starts.iter().map(|start| (start.task, start.cancel.clone())));
        starts.iter().map(|start| start.task).collect()
    }

    fn edit(&mut self, task: &'static str) {
        self.scheduler.edited(&[task], "an edit", self.now);
    }

    fn outdate(&mut self, task: &'static str, state: u32, has_unsaved_edit: bool) {
        let changes =
            Changes { first: Input::Variable("V".into()), fingerprint: Digest::of_value(&state), has_unsaved_edit };
        self.scheduler.checked(&task, Some(&changes), self.now);
    }
}

#[test]
fn each_edit_starts_the_pause_afresh() {
    let mut bench = Bench::at_rest(Trigger::Change);
    assert_eq!(bench.scheduler.next_due(bench.now), None);
    bench.edit("a");
    assert!(bench.after(DEBOUNCE - 1).is_empty());
    bench.edit("a");
    assert_eq!(bench.scheduler.next_due(bench.now), Some(bench.now + Duration::from_millis(DEBOUNCE)));
    assert!(bench.after(DEBOUNCE - 1).is_empty());
    assert_eq!(bench.after(1), ["a"]);
}

#[test]
fn an_edit_ends_the_run_and_the_next_waits_for_its_thread() {
    let mut bench = Bench::new(Trigger::Change, &["a"]);
    bench.after(0);
    bench.edit("a");
    assert!(bench.cancels["a"].is_cancelled());
    assert!(bench.after(DEBOUNCE).is_empty());
    assert!(!bench.scheduler.finished(&"a"));
    assert_eq!(bench.after(0), ["a"]);
}

#[test]
fn a_save_cuts_the_pause_short_and_spares_a_run() {
    let mut bench = Bench::at_rest(Trigger::Change);
    bench.edit("a");
    bench.scheduler.release("a save", bench.now);
    assert_eq!(bench.after(0), ["a"]);
    bench.scheduler.release("a save", bench.now);
    assert!(bench.scheduler.finished(&"a"));
    assert!(bench.after(DEBOUNCE).is_empty());
}

#[test]
fn builds_on_save_wait_for_the_text_to_be_on_disk() {
    let held = || {
        let mut bench = Bench::at_rest(Trigger::Save);
        bench.edit("a");
        bench.outdate("a", 1, true);
        assert!(bench.after(10 * DEBOUNCE).is_empty());
        assert_eq!(bench.scheduler.state(&"a"), State::HeldUntilSave);
        bench
    };
    let mut saved = held();
    saved.scheduler.release("a save", saved.now);
    assert_eq!(saved.after(0), ["a"]);

    // A checkout writes the file, and the editor then reloads it without a save.
    let mut checked_out = held();
    checked_out.outdate("a", 1, false);
    assert_eq!(checked_out.after(0), ["a"]);

    let mut undone = held();
    undone.scheduler.checked(&"a", None, undone.now);
    assert_eq!(undone.scheduler.state(&"a"), State::Idle);
}

#[test]
fn a_build_that_outdates_itself_is_given_up_until_something_else_changes() {
    let mut bench = Bench::new(Trigger::Change, &["a"]);
    let mut runs = 0;
    while !bench.after(10_000).is_empty() {
        runs += 1;
        bench.scheduler.finished(&"a");
        bench.outdate("a", runs, false);
    }
    assert_eq!(runs, 1 + MAX_RERUNS);
    bench.outdate("a", runs, false);
    assert!(bench.after(10_000).is_empty());
    bench.outdate("a", 99, false);
    assert_eq!(bench.after(0), ["a"]);
}

#[test]
fn a_generator_that_keeps_writing_is_outlasted() {
    let mut bench = Bench::new(Trigger::Change, &["a"]);
    for state in 0..10 * MAX_RERUNS {
        assert_eq!(bench.after(10_000), ["a"]);
        bench.scheduler.finished(&"a");
        bench.outdate("a", 2 * state, false);
        bench.outdate("a", 2 * state + 1, false);
    }
}

#[test]
fn a_crate_does_not_keep_a_c_file_waiting() {
    let mut bench = Bench::new(Trigger::Change, &["rust lib@w", "rust bin@w", "rust x", "rust y", "a.c"]);
    assert_eq!(bench.after(0), ["rust lib@w", "rust x", "a.c"]);
    bench.scheduler.finished(&"rust lib@w");
    assert_eq!(bench.after(0), ["rust bin@w"]);
}

#[test]
fn the_background_leaves_room_and_gives_way() {
    let mut bench = Bench::new(Trigger::Change, &["saved@a", "saved@b"]);
    assert_eq!(bench.after(0), ["saved@a"]);
    bench.want("typed@a");
    assert!(bench.after(0).is_empty());
    assert!(!bench.scheduler.finished(&"saved@a"));
    assert_eq!(bench.after(0), ["typed@a", "saved@b"]);
    bench.scheduler.finished(&"typed@a");
    bench.scheduler.finished(&"saved@b");
    assert_eq!(bench.after(0), ["saved@a"]);
}

#[test]
fn a_task_that_is_no_longer_wanted_is_ended() {
    let mut bench = Bench::new(Trigger::Change, &["a"]);
    bench.after(0);
    bench.scheduler.retain(|_| false);
    bench.want("a");
    assert!(!bench.scheduler.finished(&"a"));
    assert_eq!(bench.after(0), ["a"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_limits_hold_and_every_task_comes_to_rest(steps in prop::collection::vec((0..6u8, 0..6usize), 0..60)) {
        const TASKS: [&str; 6] = ["a@1", "saved a@1", "b@2", "saved b@2", "rust c@3", "rust d@3"];
        let mut bench = Bench::new(Trigger::Change, &TASKS);
        let mut running: Vec<&str> = Vec::new();
        for (number, (step, task)) in steps.into_iter().enumerate() {
            let task = TASKS[task];
            match step {
                0 => bench.edit(task),
                1 => bench.outdate(task, number as u32, false),
                2 => bench.scheduler.release("a save", bench.now),
                3 => bench.scheduler.retain(|other| *other != task),
                4 => bench.want(task),
                _ => _ = running.extract_if(.., |other| *other == task).map(|task| bench.scheduler.finished(&task)).count(),
            }
            running.extend(bench.after(100));
            for task in running.iter().map(|task| placement(task)) {
                prop_assert_eq!(running.iter().filter(|other| placement(other).lane == task.lane).count(), 1);
                prop_assert!(running.iter().filter(|other| placement(other).pool == task.pool).count() <= 2);
            }
        }
        for _ in 0..2 * TASKS.len() {
            running.drain(..).for_each(|task| _ = bench.scheduler.finished(&task));
            running.extend(bench.after(1000));
        }
        prop_assert!(TASKS.iter().all(|task| bench.scheduler.state(task) == State::Idle));
    }
}
