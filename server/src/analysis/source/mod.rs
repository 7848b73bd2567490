//! Rust, C and C++: joins a file's outline with what builds have made of it.
//!
//! A build, ours or one made elsewhere, becomes a [`Measurement`] of the texts that it was compiled from.
//! [`FileBuilds::analyse`] lays that over the text as it is now. So places are always current, and numbers say when
//! they are not.

mod analyse;
mod artifact;
mod builder;
mod builds;
mod carry;
mod causes;
mod compiled_source;
mod extras;
mod fallback;
mod findings;
mod freshness;
mod macro_functions;
mod measurement;
mod mir;
mod preview;
mod program;
mod remarks;
mod text;

pub use builder::{BuildRequest, Builder, StandalonePolicy};
pub use builds::{Choice, FileBuilds, Measurements, NoBuild, UnitBuilds};
pub use extras::{Extra, ExtraBuilds, FailedUnit, FileExtra, placeholder_entry};
pub use measurement::Measurement;
pub use mir::MirBuild;
pub use preview::{Preview, PreviewRequest};
pub use program::files_of;
pub use text::SourceText;
