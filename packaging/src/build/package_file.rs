//! Describes one file of a package, with everything that the bundler and the audit need to know.

use std::io::{self, Read};
use std::path::Path;

use fatship_fatbin::{Link, Member, Region, Scan};
use fatship_gpu::{Catalog, Version};

use super::binary::Binary;
use super::paths;
use super::vendor_libraries::{cuda_major, forbids_changes, is_sdk};
use crate::library_name::{COMGR, HIP, file_name, is_called};

/// This many bytes are enough to tell what stands in place of a library.
const START_BYTES: u64 = 512;

#[derive(Debug, Clone, Default)]
pub struct PackageFile {
    /// Its place in the package.
    pub path: String,
    pub mode: Option<u32>,
    /// If it is a link, its target, relative to the link's folder.
    pub link: Option<String>,
    pub binary: Option<Binary>,
    pub code: Scan,
    /// Whether it is a HIP runtime that opens comgr by name.
    pub opens_comgr: bool,
    /// Its first bytes, if it is named like a library or program and is neither.
    pub start: Option<Vec<u8>>,
    /// Why it could not be read.
    pub damage: Option<String>,
}

impl PackageFile {
    /// Reads a member of a folder or archive.
    pub fn of_member(member: &Member, catalog: &Catalog) -> Self {
        let path = member.path.trim_start_matches("./").to_owned();
        let link = member.link.as_ref().map(|link| match link {
            Link::Symbolic(target) => target.clone(),
            Link::Hard(from_root) => {
                let depth = paths::parent(&path).split_terminator('/').count();
                format!("{}{from_root}", "../".repeat(depth))
            }
        });
        let item = Self { path, mode: member.mode, link, ..Self::default() };
        match member.content() {
            Ok(content) => item.read(content, member.scan(catalog)),
            Err(error) => Self { damage: Some(error.to_string()), ..item },
        }
    }

    /// Reads the file that is to go to `path`.
    pub fn of_file(path: &str, file: &Path, catalog: &Catalog) -> io::Result<Self> {
        let file = fs_err::File::open(file)?;
        let content = Region::new(file.file(), file.metadata()?.len());
        let item = Self { path: path.to_owned(), ..Self::default() };
        Ok(item.read(content, fatship_fatbin::scan(content, catalog)))
    }

    fn read(mut self, content: Region, code: fatship_fatbin::Result<Scan>) -> Self {
        match Binary::read(content) {
            Ok(binary) => self.binary = binary,
            Err(problem) => self.damage = Some(problem),
        }
        match code {
            Ok(code) => self.code = code,
            Err(error) => self.damage = Some(error.to_string()),
        }
        if let Some(major) = self.imported_cuda_major() {
            self.code.imply_toolkit(&Version::new(&[major, 0]));
        }
        let is_named_like_binary = self.is_named_like_library() || self.path.ends_with(".exe");
        if is_named_like_binary && self.binary.is_none() && self.link.is_none() {
            self.start = content.head(START_BYTES).ok();
        }
        if let Some(binary) = &self.binary
            && is_called(&self.path, HIP)
            && !binary.imports.iter().any(|import| is_called(import, COMGR))
        {
            match contains_bytes(content.reader(), COMGR.as_bytes()) {
                Ok(found) => self.opens_comgr = found,
                Err(error) => self.damage = Some(error.to_string()),
            }
        }
        self
    }

    /// Whether it is a vendor's library that may be shipped only as it came.
    pub fn is_unchangeable(&self) -> bool {
        self.is_library() && forbids_changes(&self.path)
    }

    pub fn is_named_like_library(&self) -> bool {
        let name = file_name(&self.path).to_lowercase();
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        [".so", ".dylib", ".dll", ".pyd"].iter().any(|end| unversioned.ends_with(end))
    }

    pub fn is_library(&self) -> bool {
        self.binary.as_ref().is_some_and(|binary| !binary.is_program)
    }

    pub fn is_sdk_library(&self) -> bool {
        self.is_library() && is_sdk(&self.path)
    }

    /// The newest major version of CUDA whose libraries the file imports.
    pub fn imported_cuda_major(&self) -> Option<u32> {
        self.binary.as_ref()?.imports.iter().filter_map(|import| cuda_major(import)).max()
    }

    /// The programs and libraries among `items`.
    pub fn binaries(items: &[Self]) -> impl Iterator<Item = (&Self, &Binary)> {
        items.iter().filter_map(|item| Some((item, item.binary.as_ref()?)))
    }

    /// Gives each split binary the code that the kpack archives among `items` have for it.
    pub fn attach_kpacks(items: &mut [Self]) {
        for index in 0..items.len() {
            let Some(reference) = items[index].code.kpack.clone() else { continue };
            let mut code = std::mem::take(&mut items[index].code);
            for archive in
                items.iter().filter(|archive| reference.reaches(&items[index].path, &archive.path))
            {
                code.attach(&archive.code);
            }
            items[index].code = code;
        }
    }
}

/// Whether these bytes are anywhere in the content.
fn contains_bytes(mut content: impl Read, wanted: &[u8]) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    let mut buffer = Vec::new();
    while content.by_ref().take(CHUNK).read_to_end(&mut buffer)? > 0 {
        if memchr::memmem::find(&buffer, wanted).is_some() {
            return Ok(true);
        }
        // A match may begin in this chunk and end in the next.
        buffer.drain(..buffer.len().saturating_sub(wanted.len()));
    }
    Ok(false)
}
