//! The matrix as GitHub Actions jobs, and the workflows that run them.

pub mod generate;
pub mod jobs;
mod shards;
mod values;
