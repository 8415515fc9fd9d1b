//! Plumbing that knows nothing of GPUs: files, processes, downloads and templates.

pub mod aws;
#[cfg(feature = "s3")]
pub mod bucket;
pub mod files;
#[cfg(test)]
pub mod generated;
pub mod git;
pub mod http;
pub mod jobs;
pub mod own_program;
pub mod process;
pub mod template;
pub mod yaml;
