//! Finds the sections of the programs, libraries and objects in which device code is embedded.
//!
//! The `object` crate is not used here. It refuses older cubins, and it loads tables of any size
//! that a header claims.

pub mod ar;
pub mod coff;
pub mod elf;
pub mod macho;

use crate::{Region, Result, bundle};

/// The longest name that matters: a bundle's magic and an ID.
const MAX_NAME: u64 = bundle::MAGIC.len() as u64 + bundle::MAX_ID;
/// The most sections that one file may have.
const MAX_SECTIONS: u64 = 1 << 22;
/// The most sections that may be selected from one file.
const MAX_SELECTED: usize = 4096;

pub struct Section<'a> {
    pub name: String,
    pub data: Region<'a>,
}

/// A table of NUL-terminated names. A small table is read once, and a large one a name at a time.
struct Names<'a> {
    table: Region<'a>,
    loaded: Option<Vec<u8>>,
}

impl<'a> Names<'a> {
    fn new(table: Region<'a>) -> Result<Self> {
        const MAX_LOADED: u64 = 4 << 20;
        let loaded = if table.len() <= MAX_LOADED { Some(table.head(table.len())?) } else { None };
        Ok(Self { table, loaded })
    }

    /// The name at `offset`; empty if that is outside the table.
    fn get(&self, offset: u64) -> Result<Vec<u8>> {
        let table = self.loaded.as_ref().map_or(self.table, Region::from);
        let mut name = table.rest(offset).head(MAX_NAME)?;
        name.truncate(crate::region::until_nul(&name).len());
        Ok(name)
    }
}

fn push<'a>(sections: &mut Vec<Section<'a>>, name: &[u8], data: Region<'a>) -> Result<()> {
    if sections.len() == MAX_SELECTED {
        return Err(
            data.error(0, format!("over {MAX_SELECTED} sections claim to hold device code"))
        );
    }
    sections.push(Section { name: String::from_utf8_lossy(name).into_owned(), data });
    Ok(())
}

/// A table of `count` section headers of `size` bytes.
fn table(file: Region<'_>, offset: u64, count: u64, size: u64) -> Result<Region<'_>> {
    if count > MAX_SECTIONS {
        let problem = format!("the file claims {count} sections; the limit is {MAX_SECTIONS}");
        return Err(file.error(0, problem));
    }
    file.slice(offset, count * size, "the section table")
}
