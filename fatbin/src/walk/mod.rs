//! Visits the files of a folder or an archive. Nothing is extracted, so a member's name can do no
//! harm.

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

/// The kind of path that was walked.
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
    /// Its path as it is stored, with `/` between the parts. It may be absolute, contain `..` or
    /// control characters, or equal another member's path. Bytes that are not text become U+FFFD.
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
        self.content.as_ref().copied().map_err(Error::duplicate)
    }

    /// Lists its device code as [`scan`](crate::scan) does, within limits that all members share.
    pub fn scan(&self, catalog: &Catalog) -> Result<Scan> {
        scanner::fail_on_first_error(self.salvage(catalog, Detail::Images))
    }

    /// Returns all the device code that can be read, and the errors for the parts that cannot.
    pub fn salvage(&self, catalog: &Catalog, detail: Detail) -> (Scan, Vec<Error>) {
        self.read(catalog, Depth::Listing(detail))
    }

    /// Like [`Self::scan`], and also hashes each image for
    /// [`FoundImage::fingerprint`](crate::FoundImage).
    pub fn fingerprint(&self, catalog: &Catalog) -> Result<Scan> {
        scanner::fail_on_first_error(self.read(catalog, Depth::Fingerprints))
    }

    fn read(&self, catalog: &Catalog, depth: Depth) -> (Scan, Vec<Error>) {
        let read = self.content().and_then(|content| {
            let (scan, errors) = scanner::salvage(content, catalog, depth, self.budget);
            // A caller that keeps the scan will keep its path too, so the path counts as well.
            if !scan.is_empty() {
                self.budget.charge_listing::<Scan>(self.path.len())?;
            }
            Ok((scan, errors))
        });
        read.unwrap_or_else(|error| (Scan::default(), vec![error]))
    }

    /// Reads the member to its end, and checks it against the size and checksum in its archive.
    /// Regions from [`Self::content`] must not be read afterwards.
    pub fn verify(self) -> Result<()> {
        self.content?;
        (self.check)()
    }
}

/// Calls `visit` for each member of a folder, a zip, a tar or a tar.gz. Any other file is visited
/// as a single member. Links are not followed, except for `path` itself, and nested archives are
/// not opened.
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
    let file = File::open(path)?;
    let name = path.file_name().unwrap_or_default();
    let info = MemberInfo {
        path: name.to_string_lossy().into(),
        mode: folder::mode(&metadata),
        link: None,
    };
    walk_file(Region::new(&file, metadata.len()), info, &mut visit)
}

/// Like [`walk`], for bytes that are not a file on disk. If they are not an archive, the single
/// member is called `name`.
pub fn walk_region(
    region: Region,
    name: &str,
    mut visit: impl FnMut(Member<'_>),
) -> Result<Container> {
    walk_file(region, MemberInfo { path: name.into(), mode: None, link: None }, &mut visit)
}

fn walk_file(
    file: Region,
    info: MemberInfo,
    visit: &mut dyn FnMut(Member<'_>),
) -> Result<Container> {
    let budget = Budget::new(file.len());
    let visitor = &mut Visitor::new(&budget, visit);
    let container = match archive_format(file)? {
        Some((_, container)) => container,
        None => Container::File,
    };
    match container {
        Container::Zip => zip::walk(file, visitor)?,
        Container::Tar => tar::walk(file, visitor)?,
        Container::TarGz => tar::walk_gzip(file, visitor)?,
        Container::File | Container::Folder => visitor.visit(info, Ok(file))?,
    }
    Ok(container)
}

/// The name of the format, if the file is an archive or is compressed as a whole.
/// [`walk`] opens `zip`, `tar` and `gzip`.
pub fn archive_kind(file: Region) -> Result<Option<&'static str>> {
    Ok(archive_format(file)?.map(|(name, _)| name))
}

/// The name of an archive's format, and how it is walked. One that cannot be opened is a plain
/// file.
fn archive_format(file: Region) -> Result<Option<(&'static str, Container)>> {
    // Each row starts with an offset and the magic that the format has there.
    const FORMATS: &[(usize, &[u8], &str, Container)] = &[
        (0, b"PK\x03\x04", "zip", Container::Zip),
        (0, b"PK\x05\x06", "zip", Container::Zip),
        (0, b"\x1f\x8b\x08", "gzip", Container::TarGz),
        (257, b"ustar\x0000", "tar", Container::Tar),
        (257, b"ustar  \0", "tar", Container::Tar),
        (0, b"\xfd7zXZ\0", "xz", Container::File),
        (0, b"\x28\xb5\x2f\xfd", "zstd", Container::File),
        (4, b"1AY&SY", "bzip2", Container::File),
        (0, b"7z\xbc\xaf\x27\x1c", "7z", Container::File),
        (0, b"Rar!\x1a\x07", "rar", Container::File),
        (0, b"\xed\xab\xee\xdb", "rpm", Container::File),
        (0, b"!<arch>\ndebian-binary", "deb", Container::File),
    ];
    let head = file.head(512)?;
    for &(offset, magic, name, container) in FORMATS {
        if head.get(offset..).is_some_and(|rest| rest.starts_with(magic)) {
            return Ok(Some((name, container)));
        }
    }
    Ok(None)
}

/// The metadata that a container has for a member.
struct MemberInfo {
    path: String,
    mode: Option<u32>,
    link: Option<Link>,
}

/// Calls the caller's function, and enforces the limits on the number of members and on their
/// paths.
struct Visitor<'a> {
    budget: &'a Budget,
    callback: &'a mut dyn FnMut(Member<'_>),
    count: u64,
}

impl<'a> Visitor<'a> {
    fn new(budget: &'a Budget, visit: &'a mut dyn FnMut(Member<'_>)) -> Self {
        Self { budget, callback: visit, count: 0 }
    }

    /// Counts an entry, whether or not it is a member.
    fn count_entry(&mut self) -> Result<()> {
        self.count += 1;
        if self.count > MAX_MEMBERS {
            return Err(Error::Limit(format!("it has over {MAX_MEMBERS} members")));
        }
        Ok(())
    }

    fn visit_link(&mut self, info: MemberInfo) -> Result<()> {
        self.visit(info, Ok(Region::from(&Vec::new())))
    }

    fn visit(&mut self, info: MemberInfo, content: Result<Region>) -> Result<()> {
        self.visit_with_check(info, content, &|| Ok(()))
    }

    /// `check` is what [`Member::verify`] calls.
    fn visit_with_check(
        &mut self,
        MemberInfo { path, mode, link }: MemberInfo,
        content: Result<Region>,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let target = link.as_ref().map_or("", |(Link::Symbolic(to) | Link::Hard(to))| to);
        if path.len().max(target.len()) > MAX_PATH {
            let start: String = path.chars().take(40).collect();
            return Err(Error::Limit(format!("a path is over {MAX_PATH} bytes")).within(start));
        }
        (self.callback)(Member { path, mode, link, content, check, budget: self.budget });
        Ok(())
    }
}
