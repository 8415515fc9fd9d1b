//! The pipeline from a plan to tested archives: compilers, inputs, stage, audit, archive and smoke test.

mod archive;
mod compilers;
mod inputs;
mod manifest;
mod pipeline;
mod revision;
pub mod smoke;
mod stage;

pub use compilers::Skippable;
pub use pipeline::{Options, dry_run, forecast, run};
pub use revision::has_uncommitted_changes;
