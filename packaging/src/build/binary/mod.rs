//! What a program or library asks of the system that loads it.

mod elf;
mod other;
mod rpath;

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform};

pub use rpath::set_rpath;

use crate::Floors;

/// A file that an operating system's loader takes.
#[derive(Debug, Clone)]
pub struct Binary {
    pub os: Os,
    /// `None` for a CPU that no package is made for.
    pub platform: Option<Platform>,
    pub is_program: bool,
    /// The name under which others import it.
    pub soname: Option<String>,
    pub imports: Vec<String>,
    /// The folders that it tells the loader to search, as written.
    pub search: Vec<String>,
    /// Whether they are a `RUNPATH`, which its libraries do not inherit.
    pub runpath: bool,
    /// The program that loads it.
    pub interpreter: Option<String>,
    pub needs: Floors,
}

impl Binary {
    fn new(os: Os, platform: Option<Platform>, is_program: bool) -> Self {
        let (imports, search, needs) = Default::default();
        Self {
            os,
            platform,
            is_program,
            soname: None,
            imports,
            search,
            runpath: false,
            interpreter: None,
            needs,
        }
    }

    /// Reads a file; `None` if it is no program or library. The error says what is damaged.
    pub fn read(region: Region) -> Result<Option<Self>, String> {
        match region.bytes(0, 4, "magic").as_deref() {
            Ok(b"\x7fELF") => elf::read(region),
            Ok([b'M', b'Z', ..]) => other::pe(region),
            Ok([0xcf, 0xfa, 0xed, 0xfe] | [0xca, 0xfe, 0xba, 0xbe]) => other::mach_o(region),
            _ => Ok(None),
        }
    }
}
