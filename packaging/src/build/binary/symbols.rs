//! The symbols that a binary exports, and those that it cannot load without.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hasher};

/// The symbols of a file that has more than this many are not checked.
pub const MAX_SYMBOLS: usize = 1_000_000;
/// Nor are those of a file whose symbols' names have more bytes than this.
pub const MAX_NAME_BYTES: usize = 64 << 20;
/// A message shows this many bytes of a name.
const MAX_SHOWN: usize = 100;

/// Exports are kept as hashes, since a C++ library can have megabytes of names.
#[derive(Debug, Default)]
pub struct Symbols {
    exports: HashSet<u64>,
    /// By the library that is to have them. An ELF symbol with no version names none, and is
    /// under the empty name.
    pub imports: BTreeMap<String, Vec<ImportedSymbol>>,
    count: usize,
    name_bytes: usize,
}

#[derive(Debug)]
pub struct ImportedSymbol {
    /// The start of its name.
    pub name: String,
    hash: u64,
}

impl Symbols {
    /// Returns `None` if that passes a limit.
    pub fn add_export(&mut self, name: &[u8]) -> Option<()> {
        let hash = self.count_and_hash(name)?;
        self.exports.insert(hash);
        Some(())
    }

    /// Returns `None` if that passes a limit.
    pub fn add_import(&mut self, library: &str, name: &[u8]) -> Option<()> {
        self.name_bytes += library.len();
        let hash = self.count_and_hash(name)?;
        let name = String::from_utf8_lossy(&name[..name.len().min(MAX_SHOWN)]).into_owned();
        self.imports.entry(library.to_owned()).or_default().push(ImportedSymbol { name, hash });
        Some(())
    }

    pub fn exports(&self, symbol: &ImportedSymbol) -> bool {
        self.exports.contains(&symbol.hash)
    }

    fn count_and_hash(&mut self, name: &[u8]) -> Option<u64> {
        self.count += 1;
        self.name_bytes += name.len();
        if self.count > MAX_SYMBOLS || self.name_bytes > MAX_NAME_BYTES {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(name);
        Some(hasher.finish())
    }
}
