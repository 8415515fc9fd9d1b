//! The `engine.cargo` key: a Rust program.

use std::path::PathBuf;

use fatship_gpu::Platform;

use super::engine_traits::{EngineTraits, Hosts};
use crate::matrix::syntax::Shape::{self, List, Record, Text};
use crate::matrix::syntax::{
    At, Node, Reader, optional, parsed, parsed_list, placed, placed_path, required,
};

pub const CARGO: Shape = Record(&[
    required("package", Text, "The package to build."),
    optional("bin", Text, "Which of its programs to ship, if it has several."),
    optional("path", Text, "A folder in its workspace. Default: the matrix's folder."),
    optional("features", List(&Text), "Cargo features to turn on."),
]);

pub const TRAITS: EngineTraits = EngineTraits {
    has_own_device_code: false,
    takes_toolchain: false,
    is_prebuilt: false,
    hosts: Hosts::OwnOrLinux(|platform, _| platform == Platform::WindowsX86_64),
};

#[derive(Debug)]
pub struct CargoEngine {
    pub package: At<String>,
    pub bin: Option<String>,
    pub path: PathBuf,
    pub features: Vec<String>,
}

impl Reader<'_> {
    pub fn cargo_engine(&mut self, node: &Node) -> Option<CargoEngine> {
        let path = node.get("path").map(|path| placed_path(path).value).unwrap_or_default();
        Some(CargoEngine {
            package: placed(node.get("package")?),
            bin: parsed(node, "bin"),
            path: self.dir.join(path),
            features: parsed_list(node, "features"),
        })
    }
}
