//! Reads what a program or library needs from the system that loads it.

mod defect;
mod elf;
mod macho;
mod pe;
mod rpath;
mod symbols;

use std::sync::Arc;

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform, Version};

pub use defect::Defect;
pub use rpath::set_rpath;
pub use symbols::{ImportedSymbol, Symbols};

use crate::Cpu;

/// At most this many imported libraries are read from a Windows or Mac file.
const MAX_IMPORTS: usize = 4096;

/// A file that an operating system's loader takes.
#[derive(Debug, Clone)]
pub struct Binary {
    pub os: Os,
    /// Its platform, or `None` if it is for a CPU that no package is made for.
    pub platform: Option<Platform>,
    pub is_program: bool,
    /// Whether the loader takes it for an import. Some programs are libraries as well.
    pub can_be_imported: bool,
    /// The name under which others import it.
    pub soname: Option<String>,
    pub imports: Vec<String>,
    /// Those of `imports` that it starts without: delay-loaded DLLs, and weak libraries on a Mac.
    pub optional_imports: Vec<String>,
    /// The folders that it tells the loader to search, as written.
    pub search: Vec<String>,
    /// Whether `search` is a `RUNPATH`, which its libraries do not inherit, and not an `RPATH`.
    pub runpath: bool,
    /// The path of the dynamic loader that starts it.
    pub interpreter: Option<String>,
    pub needed_versions: Vec<NeededVersion>,
    pub defined_versions: Vec<String>,
    /// Its symbols, or `None` if they are not known.
    pub symbols: Option<Arc<Symbols>>,
    /// The level of CPU that its linker recorded.
    pub cpu: Option<Cpu>,
    /// The bytes of static thread-local storage that it takes.
    pub static_tls: u64,
    pub min_kernel: Option<Version>,
    pub min_macos: Option<Version>,
    pub defects: Vec<Defect>,
}

/// A symbol version that an ELF file needs of a library.
#[derive(Debug, Clone)]
pub struct NeededVersion {
    pub library: String,
    /// Such as `GLIBC_2.38`.
    pub name: String,
    /// The number by which the file's symbols refer to it.
    index: u16,
    /// Whether the loader only warns if the library lacks it.
    pub is_weak: bool,
}

impl Binary {
    fn new(os: Os, platform: Option<Platform>, is_program: bool) -> Self {
        Self {
            os,
            platform,
            is_program,
            can_be_imported: true,
            soname: None,
            imports: Vec::new(),
            optional_imports: Vec::new(),
            search: Vec::new(),
            runpath: false,
            interpreter: None,
            needed_versions: Vec::new(),
            defined_versions: Vec::new(),
            symbols: None,
            cpu: None,
            static_tls: 0,
            min_kernel: None,
            min_macos: None,
            defects: Vec::new(),
        }
    }

    /// Whether it cannot load without this import.
    pub fn requires(&self, import: &str) -> bool {
        !self.optional_imports.iter().any(|optional| optional == import)
    }

    /// Reads a file. Returns `None` if it is not a program or a library. An error says what is
    /// damaged.
    pub fn read(region: Region) -> Result<Option<Self>, String> {
        match region.bytes(0, 4, "magic").as_deref() {
            Ok(b"\x7fELF") => elf::read(region),
            Ok([b'M', b'Z', ..]) => pe::read(region),
            Ok([0xcf, 0xfa, 0xed, 0xfe] | [0xca, 0xfe, 0xba, 0xbe | 0xbf]) => macho::read(region),
            _ => Ok(None),
        }
    }
}
