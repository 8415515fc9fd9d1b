//! Builds the program that ships.

pub mod cargo;
mod crates;
pub mod target;
