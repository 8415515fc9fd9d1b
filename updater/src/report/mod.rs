//! A card owner's report: runs a package on this PC's GPU, and writes down what happened.
//!
//! It sends nothing. The owner gets two files, and a link to the maintainer's issue form.

mod cli;
mod facts;
mod link;
mod markdown;
mod run;
mod scrub;
mod subject;

pub use cli::ReportArgs;
pub use fatship_feed_gen::Repository;
