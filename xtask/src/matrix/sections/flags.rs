//! The `flags` of a toolchain or a component.

use fatship_packaging::build::is_native_flag;

use crate::matrix::syntax::{Node, Reader, parsed_list};

/// Flags that would put other code into a unit than the plan says.
const ARCH_FLAGS: &[&str] = &[
    "--offload-arch",
    "--amdgpu-target",
    "--cuda-gpu-arch",
    "-arch",
    "--gpu-architecture",
    "-gencode",
    "--generate-code",
    "-mcpu",
];

impl Reader<'_> {
    pub fn flags(&mut self, node: &Node) -> Vec<String> {
        for flag in node.list("flags") {
            let name = flag.text().split(['=', ' ']).next().unwrap_or_default();
            if is_native_flag(flag.text()) {
                self.refuse_native_flag(flag, flag.text());
            } else if ARCH_FLAGS.contains(&name) {
                let message = format!("`{name}` chooses an arch behind the plan's back");
                self.refuse(flag, message, "list archs in a variant's `archs`");
            }
        }
        parsed_list(node, "flags")
    }

    pub fn refuse_native_flag(&mut self, node: &Node, flag: &str) {
        let message = format!("`{flag}` would make the package need the builder's CPU");
        let help = "name a level such as -march=x86-64-v3, and declare it under `floors`";
        self.refuse(node, message, help);
    }
}
