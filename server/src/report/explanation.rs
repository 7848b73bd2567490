//! What `--details` and `--sort retained` add to a report.

use rayon::prelude::*;
use serde::Serialize;

use super::{File, FunctionRow, Report, Sort};
use crate::code::details::{FullDetails, Member};
use crate::code::{Body, FunctionName};
use crate::model::FileAnalysis;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Explanation {
    pub details: Option<FullDetails>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details_reason: Option<String>,
}

impl File {
    /// Holds on to the bodies, which a report otherwise lets go of. `analysis` is what it was made from.
    pub fn with_bodies(mut self, analysis: &FileAnalysis) -> Self {
        for (function, analysed) in self.functions.iter_mut().zip(&analysis.functions) {
            for (instance, analysed) in function.instances.iter_mut().zip(analysed.instances()) {
                instance.body = Some(Box::new(analysed.body.clone()));
            }
        }
        self
    }
}

impl Report {
    pub fn add_retained_bytes(&mut self) {
        self.prepare();
        for function in self.files.iter_mut().flat_map(|file| &mut file.functions) {
            let bodies = function.instances.iter().filter_map(|instance| instance.body.as_deref());
            function.retained_bytes = Member::retained_bytes(&Vec::from_iter(bodies.map(|body| body.member())));
        }
    }

    /// The details go to a function with one body, and to each instance otherwise. `only_largest` spares the work
    /// for rows that will not be shown.
    pub fn add_details(&mut self, only_largest: Option<(usize, Sort)>) {
        self.prepare();
        // Otherwise each thread would make the graph of references for itself.
        for body in self.all_bodies().filter(|body| body.member().obstacle_to_references().is_none()) {
            body.member().references();
        }
        let are_shown = only_largest.map(|(count, sort)| self.are_largest(count, sort));
        let mut functions: Vec<&mut FunctionRow> = self.files.iter_mut().flat_map(|file| &mut file.functions).collect();
        if let Some(mut are_shown) = are_shown.map(Vec::into_iter) {
            functions.retain(|_| are_shown.next() == Some(true));
        }
        functions.into_par_iter().for_each(|function| {
            function.instances.par_iter_mut().for_each(|instance| {
                instance.explanation = instance.body.as_deref().map(Explanation::new).map(Box::new)
            });
            if let [only] = &mut function.instances[..] {
                function.explanation = only.explanation.take();
            }
        });
    }

    /// The bodies that the totals count, if the files were made [`File::with_bodies`].
    pub fn analysed_bodies(&self) -> Vec<&Body> {
        self.prepare();
        self.bodies().filter_map(|counted| counted.instance.body.as_deref()).collect()
    }

    fn prepare(&self) {
        for body in self.all_bodies() {
            body.prepare_call_graph();
        }
    }

    fn all_bodies(&self) -> impl Iterator<Item = &Body> {
        let instances = self.functions().flat_map(|(_, function)| &function.instances);
        instances.filter_map(|instance| instance.body.as_deref())
    }
}

impl FunctionRow {
    /// With the instance's name if there are several.
    pub fn explanations(&self) -> impl Iterator<Item = (Option<&FunctionName>, &Explanation)> {
        let own = self.explanation.as_deref().map(|explanation| (None, explanation));
        own.into_iter().chain(
            self.instances.iter().filter_map(|instance| Some((Some(&instance.name), instance.explanation.as_deref()?))),
        )
    }
}

impl Explanation {
    fn new(body: &Body) -> Self {
        match body.full_details() {
            Ok(details) => Self { details: Some(details), details_reason: None },
            Err(reason) => Self { details: None, details_reason: Some(reason.to_string()) },
        }
    }
}
