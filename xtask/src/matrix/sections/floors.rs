//! The `floors` key: the oldest system that a package is for.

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
]);

/// The floors of the matrix or of a variant.
pub fn read(owner: &Node) -> Floors {
    let Some(node) = owner.get("floors") else { return Floors::default() };
    Floors {
        glibc: parsed(node, "glibc"),
        glibcxx: parsed(node, "glibcxx"),
        cpu: parsed(node, "cpu"),
    }
}
