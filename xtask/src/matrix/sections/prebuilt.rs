//! The `engine.prebuilt` key: a folder that the user's own scripts built.

use super::engine_traits::{EngineTraits, Hosts};
use crate::matrix::syntax::Shape::{self, Record, Text};
use crate::matrix::syntax::{At, Node, Reader, optional, required};

pub const PREBUILT: Shape = Record(&[
    required("path", Text, "The folder, such as `out/{package}`."),
    optional("program", Text, "The main program in it, without `.exe`. Default: its only one."),
    optional(
        "compile_commands",
        Text,
        "The build's compile_commands.json. Default: one in the folder or its parent.",
    ),
]);

pub const TRAITS: EngineTraits = EngineTraits {
    has_own_device_code: true,
    takes_toolchain: false,
    has_default_glibc_floor: true,
    is_prebuilt: true,
    hosts: Hosts::Any,
};

/// Its paths may hold placeholders.
#[derive(Debug)]
pub struct PrebuiltEngine {
    pub path: At<String>,
    pub program: Option<At<String>>,
    pub compile_commands: Option<At<String>>,
}

impl Reader<'_> {
    pub fn prebuilt_engine(&mut self, node: &Node) -> Option<PrebuiltEngine> {
        let folder = if node.text().is_empty() { node.get("path")? } else { node };
        Some(PrebuiltEngine {
            path: self.package_path(folder),
            program: node.get("program").map(|path| self.package_path(path)),
            compile_commands: node.get("compile_commands").map(|path| self.package_path(path)),
        })
    }
}
