//! A card owner's report: runs a package on this PC's GPU, and writes down what happened.
//!
//! It sends nothing. The owner gets two files, and a link to the maintainer's issue form.

mod command;
mod identity;
mod link;
mod markdown;
mod package;
mod run;
mod scrub;
mod system;
mod truncate;

pub use command::ReportArgs;
pub use fatship_feed_gen::Repository;
