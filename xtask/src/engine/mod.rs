//! Builds the program that ships.

pub mod cargo;
pub mod cmake;
mod crates;
pub mod target;
