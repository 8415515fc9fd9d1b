//! One module for each command. Each reads, decides, acts and prints.

pub mod audit;
pub mod build;
pub mod doctor;
pub mod inspect;
pub mod lock;
pub mod plan;
mod project;
pub mod smoke;

use std::process::ExitCode;

pub fn schema() -> anyhow::Result<ExitCode> {
    crate::ui::out(format_args!("{:#}", crate::matrix::schema::json_schema()));
    Ok(ExitCode::SUCCESS)
}
