//! Lends the documents' analysers to other threads, and takes them back with what they found.

use std::mem;
use std::sync::Arc;

use super::Session;
use super::checks::{Subject, Urgency};
use super::documents::{LastReview, Loan};
use crate::base::threads::cores;
use crate::lsp::analyser::{Content, Review, Visit, Visited};
use crate::lsp::baseline::{BaselineSource, SavedFile};
use crate::lsp::uri::DocumentKey;
use crate::lsp::workers;

/// Even on one core, a small file must not wait while a huge one is parsed.
const MIN_THREADS: usize = 4;

impl Session {
    pub(super) fn start_visits(&mut self) {
        let (mut alone, mut together) = (Vec::new(), Vec::new());
        for (key, open) in &mut self.documents {
            if !self.snapshot.settings.languages.contains(&open.document.language) {
                if mem::take(&mut open.is_diagnosed) {
                    self.updates.publish(open.document.uri.clone(), Vec::new(), None);
                }
                (open.needs_review, open.last_review) = (false, None);
                open.readers.clear();
            } else if matches!(open.analyser, Loan::Lent { .. }) {
                continue;
            } else if !open.readers.is_empty() {
                alone.insert(0, vec![key.clone()]);
            } else if open.was_edited {
                alone.push(vec![key.clone()]);
            } else if open.needs_review {
                together.push(key.clone());
            }
        }
        // The documents that a build or another's edit has touched mostly share their inputs, and so one check.
        let groups = alone.into_iter().chain([together]).filter(|group| !group.is_empty());
        for group in groups.take(cores().max(MIN_THREADS) - self.running_visits) {
            let building = self.builds.building();
            let building = Vec::from_iter(group.iter().map(|key| building.contains(key)));
            let visits =
                Vec::from_iter(group.iter().zip(building).filter_map(|(key, is_building)| self.lend(key, is_building)));
            let snapshot = self.snapshot.clone();
            let work = move || {
                let checker = snapshot.checker();
                Vec::from_iter(visits.into_iter().map(|visit| visit.perform(&snapshot, &checker)))
            };
            self.running_visits += 1;
            self.handle.spawn(&workers::FOR_SHORT_WORK, work, |session, visited| {
                session.running_visits -= 1;
                // Each visit contains its own panic.
                visited.into_iter().flatten().for_each(|visited| session.take_back(visited));
            });
        }
    }

    fn lend(&mut self, key: &DocumentKey, is_building: bool) -> Option<Visit> {
        let open = self.documents.get_mut(key)?;
        let needs_review = mem::take(&mut open.needs_review);
        let Loan::AtHand(mut analyser) = mem::replace(&mut open.analyser, Loan::Lent { for_review: needs_review })
        else {
            return None;
        };
        // Two saves may leave the same stamp.
        if mem::take(&mut open.was_saved) {
            analyser.saved = SavedFile::default();
        }
        open.was_edited = false;
        let builds = self.builds.of_document(&open.document, &open.earlier, &self.snapshot);
        open.earlier.clone_from(&builds.measurements);
        Some(Visit {
            document: Arc::clone(&open.document),
            version: open.version,
            content: match &mut open.content {
                Content::Wat(edits) => Content::Wat(mem::take(edits)),
                Content::Source(text) => Content::Source(Arc::clone(text)),
            },
            analyser: *analyser,
            builds,
            preview: self.builds.preview_of(&open.document),
            choice: self.builds.inputs_of_choice(&open.document),
            baseline: match self.pins.get(key) {
                Some(pin) => BaselineSource::Pinned(Arc::clone(pin)),
                None => self.builds.baseline_of(&open.document, &self.snapshot),
            },
            is_building,
            needs_review,
            reviewed_stamp: open.last_review.as_ref().and_then(|last| last.file_stamp),
            readers: mem::take(&mut open.readers),
        })
    }

    fn take_back(&mut self, visited: Visited) {
        let key = &visited.document.key;
        if let Some((waiting, completed)) = visited.completed_pin
            && let Some(pin) = self.pins.get_mut(key).filter(|pin| Arc::ptr_eq(pin, &waiting))
        {
            *pin = Arc::new(completed);
        }
        // It may have been closed meanwhile, and even opened again.
        let Some(open) = self.documents.get_mut(key).filter(|open| Arc::ptr_eq(&open.document, &visited.document))
        else {
            return;
        };
        open.analyser = Loan::AtHand(Box::new(visited.analyser));
        if let Some(review) = visited.review.filter(|_| self.serves(&visited.document)) {
            self.take_review(key, review);
        }
    }

    fn take_review(&mut self, key: &DocumentKey, review: Review) {
        let Some(open) = self.documents.get_mut(key) else { return };
        let is_source = open.document.is_source();
        // A client asks for lenses after its own edits, but not when those of another file or the disk change them.
        let has_turned = mem::replace(&mut open.is_stale, review.is_stale) != review.is_stale && is_source;
        let has_other_inputs = open.last_review.as_ref().is_some_and(|last| {
            last.file_stamp != review.file_stamp || last.fingerprint.is_some() != review.changes.is_some()
        });
        if has_turned || has_other_inputs {
            self.updates.refresh_lenses();
        }
        self.updates.status_may_have_changed();
        self.needs_plan |= open.matched_budgets != review.matched_budgets;
        open.matched_budgets = review.matched_budgets;
        let has_diagnostics = !is_source || !review.diagnostics.is_empty();
        if mem::replace(&mut open.is_diagnosed, has_diagnostics) || has_diagnostics {
            self.updates.publish(open.document.uri.clone(), review.diagnostics, Some(review.version));
        }
        review.messages.into_iter().for_each(|message| self.updates.say_once(message));
        let known = open.last_review.take().map(|last| last.inputs).filter(|known| known.is_same(&review.inputs));
        if known.is_none() {
            self.checks.suspect(Subject::Document(key.clone()), Urgency::AtOnce);
        }
        let fingerprint = review.changes.map(|changes| changes.fingerprint);
        open.last_review =
            Some(LastReview { inputs: known.unwrap_or(review.inputs), fingerprint, file_stamp: review.file_stamp });
        if review.is_overtaken {
            self.refresh(key);
        }
        if let Some(target) = review.target {
            self.take_target(key, target);
        }
    }
}
