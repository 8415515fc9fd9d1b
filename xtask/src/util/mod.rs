//! Plumbing that knows nothing of GPUs: files, processes, downloads and templates.

pub mod files;
#[cfg(test)]
pub mod generated;
pub mod http;
pub mod jobs;
pub mod own_program;
pub mod process;
pub mod template;
pub mod yaml;
