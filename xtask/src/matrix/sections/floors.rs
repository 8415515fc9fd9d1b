//! The `floors` key: the oldest system that a package is for.

use fatship_gpu::Version;
use fatship_packaging::{Cpu, Floors};

use crate::matrix::syntax::Shape::{self, Record, Word};
use crate::matrix::syntax::{Node, optional, parsed};

pub const FLOORS: Shape = Record(&[
    optional(
        "glibc",
        Shape::Version,
        "Default: 2.28; for a CMake engine, whatever its files need. One that is declared is built for with a locked glibc.",
    ),
    optional(
        "glibcxx",
        Shape::Version,
        "libstdc++'s symbol version, such as 3.4.30. Default: that of distributions with this glibc.",
    ),
    optional(
        "cpu",
        Word("CPU level", Cpu::NAMES),
        "Default: what the engine's compile commands need, or x86-64.",
    ),
    optional(
        "macos",
        Shape::Version,
        "No file may need a newer macOS, and the engine is built for this one. Default: no limit, and 13.3 as Metal's target.",
    ),
]);

/// The floors that the matrix or a variant declares, with no defaults.
#[derive(Debug, Clone, Default)]
pub struct DeclaredFloors {
    pub system: Floors,
    pub macos: Option<Version>,
}

impl DeclaredFloors {
    /// These floors, and those of `general` where these have none.
    pub fn or(&self, general: &Self) -> Self {
        let own = self.clone();
        let general = general.clone();
        let system = Floors {
            glibc: own.system.glibc.or(general.system.glibc),
            glibcxx: own.system.glibcxx.or(general.system.glibcxx),
            cpu: own.system.cpu.or(general.system.cpu),
        };
        Self { system, macos: own.macos.or(general.macos) }
    }
}

pub fn read(owner: &Node) -> DeclaredFloors {
    let Some(node) = owner.get("floors") else { return DeclaredFloors::default() };
    let system = Floors {
        glibc: parsed(node, "glibc"),
        glibcxx: parsed(node, "glibcxx"),
        cpu: parsed(node, "cpu"),
    };
    DeclaredFloors { system, macos: parsed(node, "macos") }
}
