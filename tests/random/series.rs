//! Turns a seed into a series of steps. The steps depend on the seed alone, and never on the server's timing.

use super::dice::Dice;
use super::template::{Mistake, Template};
use super::world::{Files, Settings, Step, World};
use super::{Changes, Plan};

pub struct Series {
    pub first_files: Files,
    pub steps: Vec<Step>,
}

struct Generator<'a> {
    template: &'a Template,
    dice: Dice,
    world: World,
    steps: Vec<Step>,
}

impl Series {
    pub fn new(plan: &Plan, seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let first_files = plan.template.first_files(&mut dice);
        let world = World { disk: first_files.clone(), ..World::default() };
        let mut generator = Generator { template: plan.template, dice, world, steps: Vec::new() };
        for _ in 0..plan.length {
            generator.add_change(plan.changes);
            generator.add_pause();
            if plan.template.has_previews && generator.dice.one_in(4) {
                generator.add_previewed_edit();
            }
        }
        generator.add(Step::Settle);
        // Many series end in a project that does not build, where most lenses pass by having no numbers.
        generator.mend_everything(plan.changes);
        generator.add(Step::Settle);
        Self { first_files, steps: generator.steps }
    }
}

impl Generator<'_> {
    fn add(&mut self, step: Step) {
        self.world.apply(&step);
        self.steps.push(step);
    }

    fn add_change(&mut self, changes: Changes) {
        let open: Vec<&'static str> = self.world.buffers.keys().copied().collect();
        if open.len() < 2 {
            return self.open();
        }
        let path = self.dice.pick(&open);
        let kinds = if changes == Changes::InTheEditor { 12 } else { 21 };
        match self.dice.below(kinds) {
            0..=2 => self.open(),
            3..=7 => self.edit(path),
            8 => self.revert(path),
            9..=10 => self.add(Step::Save { path }),
            11 => self.add(Step::Close { path }),
            12..=14 => self.configure(),
            15..=19 => self.write(),
            _ => self.delete(),
        }
    }

    fn add_pause(&mut self) {
        match self.dice.below(4) {
            0 => self.add(Step::Settle),
            1 => {
                let gates = 1 + self.dice.below(5);
                self.add(Step::OpenGates(gates));
            }
            _ => {}
        }
    }

    /// A preview needs an earlier build, which the other steps seldom leave time for.
    fn add_previewed_edit(&mut self) {
        let Some(&path) = self.world.buffers.keys().next() else { return };
        self.add(Step::Settle);
        self.edit(path);
        if !self.dice.one_in(4) {
            self.add(Step::OpenPartialGates);
        }
    }

    fn open(&mut self) {
        let path = self.dice.pick(self.template.sources);
        if self.world.buffers.contains_key(path) {
            return self.edit(path);
        }
        let text = match self.world.disk.get(path) {
            Some(saved) if !self.dice.one_in(4) => saved.clone(),
            // An editor restores unsaved text when it starts.
            _ => self.template.random_text(path, &mut self.dice),
        };
        self.add(Step::Open { path, text });
    }

    fn edit(&mut self, path: &'static str) {
        let text = self.template.random_text(path, &mut self.dice);
        self.add(Step::Edit { path, text });
    }

    /// An undo, or the editor reloading a file that has changed on disk.
    fn revert(&mut self, path: &'static str) {
        if let Some(text) = self.world.disk.get(path).cloned() {
            self.add(Step::Edit { path, text });
        }
    }

    fn configure(&mut self) {
        let mut settings = self.world.settings.clone();
        match self.dice.below(8) {
            // With their languages off, most documents are not tested, so this is undone at the next change.
            _ if settings.serves_only_wat => settings.serves_only_wat = false,
            0 => settings.serves_only_wat = true,
            1..=2 => settings.builds_on_save = !settings.builds_on_save,
            3 => settings.debounce_ms = self.dice.pick(&[0, 10, 80]),
            4 => settings.hides_deltas = !settings.hides_deltas,
            _ => settings.uses_other_compiler = !settings.uses_other_compiler,
        }
        self.add(Step::Configure(settings));
    }

    fn write(&mut self) {
        let Template { sources, settings_files, absent_at_first, .. } = *self.template;
        let path = self.dice.pick(&[sources, settings_files, absent_at_first].concat());
        let text = self.template.random_text(path, &mut self.dice);
        self.add(Step::Write { path, text });
    }

    fn delete(&mut self) {
        let path = self.dice.pick(self.template.removable);
        if self.world.disk.contains_key(path) {
            self.add(Step::Delete { path });
        }
    }

    /// Changes only the files that are broken or missing, so the server must find out what else to build again.
    fn mend_everything(&mut self, changes: Changes) {
        for &path in self.template.sources.iter().chain(self.template.absent_at_first) {
            let text = (self.template.text)(path, &mut self.dice, Mistake::None);
            let is_broken = match self.world.present_files().get(path) {
                Some(present) => Mistake::is_in(present),
                None => self.template.sources.contains(&path),
            };
            if !is_broken {
                continue;
            }
            if self.world.buffers.contains_key(path) {
                self.add(Step::Edit { path, text });
                self.add(Step::Save { path });
            } else if changes == Changes::Everywhere {
                self.add(Step::Write { path, text });
            }
        }
        if self.world.settings.serves_only_wat {
            self.add(Step::Configure(Settings { serves_only_wat: false, ..self.world.settings.clone() }));
        }
    }
}
