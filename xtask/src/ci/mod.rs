//! The matrix as GitHub Actions jobs, and the workflows that run them.

pub mod generate;
pub mod jobs;
mod locking;
mod nightly;
pub mod planning;
mod shards;
mod values;
mod warnings;
mod windows;
