//! The matrix as text: its YAML, the shape that the YAML must have, and a reader for the sections.

mod json_schema;
pub mod placeholders;
mod reader;
mod shape;
pub mod yaml;

pub use reader::{At, Reader, parsed, parsed_list, placed, placed_path};
pub use shape::{BACKEND, Key, PLATFORM, Shape, optional, required};
pub use yaml::Node;
