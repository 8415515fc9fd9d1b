//! Reads what a program or library needs from the system that loads it.

mod elf;
mod pe_macho;
mod rpath;

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform};

pub use rpath::set_rpath;

use crate::Floors;

/// A file that an operating system's loader takes.
#[derive(Debug, Clone)]
pub struct Binary {
    pub os: Os,
    /// Its platform, or `None` if it is for a CPU that no package is made for.
    pub platform: Option<Platform>,
    pub is_program: bool,
    /// The name under which others import it.
    pub soname: Option<String>,
    pub imports: Vec<String>,
    /// The folders that it tells the loader to search, as written.
    pub search: Vec<String>,
    /// Whether `search` is a `RUNPATH`, which its libraries do not inherit, and not an `RPATH`.
    pub runpath: bool,
    /// The path of the dynamic loader that starts it.
    pub interpreter: Option<String>,
    pub needs: Floors,
}

impl Binary {
    fn new(os: Os, platform: Option<Platform>, is_program: bool) -> Self {
        Self {
            os,
            platform,
            is_program,
            soname: None,
            imports: Vec::new(),
            search: Vec::new(),
            runpath: false,
            interpreter: None,
            needs: Floors::default(),
        }
    }

    /// Reads a file. Returns `None` if it is not a program or a library. An error says what is
    /// damaged.
    pub fn read(region: Region) -> Result<Option<Self>, String> {
        match region.bytes(0, 4, "magic").as_deref() {
            Ok(b"\x7fELF") => elf::read(region),
            Ok([b'M', b'Z', ..]) => pe_macho::pe(region),
            Ok([0xcf, 0xfa, 0xed, 0xfe] | [0xca, 0xfe, 0xba, 0xbe]) => pe_macho::mach_o(region),
            _ => Ok(None),
        }
    }
}
