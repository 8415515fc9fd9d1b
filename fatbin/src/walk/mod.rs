//! Visits the files of a folder or an archive. Nothing is ever written under a member's name.

mod folder;
mod tar;
mod zip;
mod zip_directory;

use std::fs::File;
use std::path::Path;

use fatship_gpu::Catalog;

use crate::depth::Depth;
use crate::limits::{Budget, MAX_MEMBERS, MAX_PATH};
use crate::{Detail, Error, Region, Result, Scan, scanner};

/// What was walked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// One file, which is its only member.
    File,
    /// A folder, with all below it.
    Folder,
    /// A zip archive or a wheel.
    Zip,
    /// A tar archive.
    Tar,
    /// A tar archive in gzip.
    TarGz,
}

/// What a link points to, as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    /// A path from the link's folder, or an absolute one.
    Symbolic(String),
    /// Another member's path.
    Hard(String),
}

/// A file or a link. Folders, devices and pipes are not members.
pub struct Member<'a> {
    /// Its path as it is stored, with `/` between the parts. It may be absolute, climb with `..`,
    /// hold control characters or equal another's. Bytes that are not text become U+FFFD.
    pub path: String,
    /// Its Unix permissions, if the container has them.
    pub mode: Option<u32>,
    /// Its target, if it is a link. A link's content is empty.
    pub link: Option<Link>,
    content: Result<Region<'a>>,
    check: &'a dyn Fn() -> Result<()>,
    budget: &'a Budget,
}

impl<'a> Member<'a> {
    /// Its bytes. A compressed member is expanded only as far as it is read.
    pub fn content(&self) -> Result<Region<'a>> {
        self.content.as_ref().copied().map_err(Error::again)
    }

    /// [`scan`](crate::scan) of its content, within limits that all members share.
    pub fn scan(&self, catalog: &Catalog) -> Result<Scan> {
        scanner::strict(self.salvage(catalog, Detail::Images))
    }

    /// All the device code that can be read in it, and what kept the rest from being read.
    pub fn salvage(&self, catalog: &Catalog, detail: Detail) -> (Scan, Vec<Error>) {
        self.read(catalog, Depth::Listing(detail))
    }

    /// [`Self::scan`], which also reads every image whole, for its [`Found::fingerprint`](crate::Found).
    pub fn fingerprint(&self, catalog: &Catalog) -> Result<Scan> {
        scanner::strict(self.read(catalog, Depth::Fingerprints))
    }

    fn read(&self, catalog: &Catalog, depth: Depth) -> (Scan, Vec<Error>) {
        let read = self.content().and_then(|content| {
            let (scan, errors) = scanner::salvage(content, catalog, depth, self.budget);
            // Whoever keeps a scan keeps its path too.
            if !scan.is_empty() {
                self.budget.keep::<Scan>(self.path.len())?;
            }
            Ok((scan, errors))
        });
        read.unwrap_or_else(|error| (Scan::default(), vec![error]))
    }

    /// Reads it to its end, against its archive's size and checksum.
    /// Regions from [`Self::content`] must not be read afterwards.
    pub fn verify(self) -> Result<()> {
        self.content.and_then(|_| (self.check)())
    }
}

/// Calls `visit` for each member of a folder, a zip, a tar or a tar.gz; any other file is its own
/// one member. Links are not followed, but for `path` itself, and archives inside are not opened.
///
/// A member that cannot be read is still visited. An error here means that the list of members is
/// damaged or over a limit; those before the damage have been visited.
pub fn walk(path: &Path, mut visit: impl FnMut(Member<'_>)) -> Result<Container> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        folder::walk(path, &mut Visitor::new(&Budget::new(0), &mut visit))?;
        return Ok(Container::Folder);
    }
    // Opening a pipe would wait for its writer.
    if !metadata.is_file() {
        let problem = "it is neither a file nor a folder".into();
        return Err(Error::Unsupported { problem, help: "save the data to a file, and give that" });
    }
    let (file, name) = (File::open(path)?, path.file_name().unwrap_or_default());
    let about =
        About { path: name.to_string_lossy().into(), mode: folder::mode(&metadata), link: None };
    walk_file(Region::new(&file, metadata.len()), about, &mut visit)
}

/// [`walk`] for bytes that are not a file on disk. If they are no archive, they are called `name`.
pub fn walk_region(
    region: Region,
    name: &str,
    mut visit: impl FnMut(Member<'_>),
) -> Result<Container> {
    walk_file(region, About { path: name.into(), mode: None, link: None }, &mut visit)
}

fn walk_file(file: Region, about: About, visit: &mut dyn FnMut(Member<'_>)) -> Result<Container> {
    let budget = Budget::new(file.len());
    let visitor = &mut Visitor::new(&budget, visit);
    match archive_kind(file)? {
        Some("zip") => zip::walk(file, visitor).map(|()| Container::Zip),
        Some("tar") => tar::walk(file, visitor).map(|()| Container::Tar),
        Some("gzip") => tar::walk_gzip(file, visitor).map(|()| Container::TarGz),
        _ => visitor.plain(about, Ok(file)).map(|()| Container::File),
    }
}

/// The name of the format, if the file is an archive or is compressed as a whole.
/// [`walk`] opens `zip`, `tar` and `gzip`.
pub fn archive_kind(file: Region) -> Result<Option<&'static str>> {
    const KINDS: &[(usize, &[u8], &str)] = &[
        (0, b"PK\x03\x04", "zip"),
        (0, b"PK\x05\x06", "zip"),
        (0, b"\x1f\x8b\x08", "gzip"),
        (257, b"ustar\x0000", "tar"),
        (257, b"ustar  \0", "tar"),
        (0, b"\xfd7zXZ\0", "xz"),
        (0, b"\x28\xb5\x2f\xfd", "zstd"),
        (4, b"1AY&SY", "bzip2"),
        (0, b"7z\xbc\xaf\x27\x1c", "7z"),
        (0, b"Rar!\x1a\x07", "rar"),
        (0, b"\xed\xab\xee\xdb", "rpm"),
        (0, b"!<arch>\ndebian-binary", "deb"),
    ];
    let head = file.head(512)?;
    let has = |at: usize, magic| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    Ok(KINDS.iter().find(|&&(at, magic, _)| has(at, magic)).map(|&(.., kind)| kind))
}

/// What a container says of a member.
struct About {
    path: String,
    mode: Option<u32>,
    link: Option<Link>,
}

/// The caller's function, behind the limits on members.
struct Visitor<'a> {
    budget: &'a Budget,
    visit: &'a mut dyn FnMut(Member<'_>),
    count: u64,
}

impl<'a> Visitor<'a> {
    fn new(budget: &'a Budget, visit: &'a mut dyn FnMut(Member<'_>)) -> Self {
        Self { budget, visit, count: 0 }
    }

    /// Counts an entry, whether or not it is a member.
    fn count(&mut self) -> Result<()> {
        self.count += 1;
        if self.count > MAX_MEMBERS {
            return Err(Error::Limit(format!("it has over {MAX_MEMBERS} members")));
        }
        Ok(())
    }

    fn link(&mut self, about: About) -> Result<()> {
        self.plain(about, Ok(Region::from(&Vec::new())))
    }

    fn plain(&mut self, about: About, content: Result<Region>) -> Result<()> {
        self.checked(about, content, &|| Ok(()))
    }

    fn checked(
        &mut self,
        About { path, mode, link }: About,
        content: Result<Region>,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let target = link.as_ref().map_or("", |(Link::Symbolic(to) | Link::Hard(to))| to);
        if path.len().max(target.len()) > MAX_PATH {
            let start: String = path.chars().take(40).collect();
            return Err(Error::Limit(format!("a path is over {MAX_PATH} bytes")).within(start));
        }
        (self.visit)(Member { path, mode, link, content, check, budget: self.budget });
        Ok(())
    }
}
