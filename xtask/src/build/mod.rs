//! The pipeline from a plan to tested archives: compilers, inputs, stage, audit, archive and smoke test.

mod archive;
mod compilers;
mod inputs;
mod manifest;
mod pipeline;
pub mod smoke;
mod stage;

pub use compilers::Skippable;
pub use manifest::has_uncommitted_changes;
pub use pipeline::{Options, dry_run, forecast, run};
