//! Lays TheRock's wheels out as pip and `rocm-sdk init` would, with no Python.
//!
//! Each wheel has a folder, and they find each other as siblings. `devel` is the whole SDK: its
//! wheel holds a tar of the headers and CMake packages, with links to the other wheels' files.

use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::toolchain::rocm_layout::WHEEL;
use crate::util::files;

const DEVEL_TAR: &str = "rocm_sdk_devel/_devel.tar";
const DEVEL_TAR_XZ: &str = "rocm_sdk_devel/_devel.tar.xz";

/// A link at `path`, to `target` from its own folder.
struct Link {
    path: PathBuf,
    target: PathBuf,
}

/// Unpacks a wheel into `dir`. `devel` must come after the wheels that it links to.
pub fn wheel(file: &Path, dir: &Path) -> Result<()> {
    let mut zip = zip::ZipArchive::new(BufReader::new(fs_err::File::open(file)?))?;
    if let Some(index) = zip.index_for_name(DEVEL_TAR_XZ) {
        let packed = BufReader::new(zip.by_index(index)?);
        unpack_devel(lzma_rust2::XzReader::new(packed, true), dir)
    } else if let Some(index) = zip.index_for_name(DEVEL_TAR) {
        unpack_devel(zip.by_index(index)?, dir)
    } else {
        Ok(zip.extract(dir)?)
    }
}

fn unpack_devel(tar: impl Read, dir: &Path) -> Result<()> {
    let mut links = Vec::new();
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_symlink() {
            // A wheel that was made on Windows has that system's separator in its links.
            let target = entry.link_name()?.unwrap_or_default();
            let target = target.to_string_lossy().replace('\\', "/").into();
            links.push(Link { path: entry.path()?.into_owned(), target });
        } else {
            entry.unpack_in(dir)?;
        }
    }
    make_links(links, dir)
}

/// Links the files of every device wheel into `devel`, as each one's own list says.
pub fn link_devices(dir: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct LinkList {
        links: Vec<ListedLink>,
    }
    #[derive(Deserialize)]
    struct ListedLink {
        relpath: PathBuf,
        target: PathBuf,
    }
    let Some(devel) = files::matching(dir, &format!("{WHEEL}devel*"))?.pop() else { return Ok(()) };
    let devel = PathBuf::from(files::name_of(&devel));
    for list in files::matching(dir, &format!("{WHEEL}libraries*/.devel_links/*.json"))? {
        let entries: LinkList = serde_json::from_slice(&fs_err::read(&list)?)
            .with_context(|| format!("cannot read {}", list.display()))?;
        let link =
            |entry: ListedLink| Link { path: devel.join(entry.relpath), target: entry.target };
        make_links(entries.links.into_iter().map(link).collect(), dir)?;
    }
    Ok(())
}

/// A link may lead to another, so they are tried until no more can be made. The rest lead nowhere.
fn make_links(mut links: Vec<Link>, dir: &Path) -> Result<()> {
    let dir = dunce::canonicalize(dir)?;
    loop {
        let before = links.len();
        let mut waiting = Vec::new();
        for link in links {
            if !make_link(&link, &dir)? {
                waiting.push(link);
            }
        }
        if waiting.len() == before {
            return Ok(());
        }
        links = waiting;
    }
}

/// Makes one link. Returns false if its target does not exist yet.
fn make_link(link: &Link, dir: &Path) -> Result<bool> {
    let escape_message = || format!("its link {} leads out of the SDK", link.path.display());
    ensure!(
        link.path.components().all(|part| matches!(part, Component::Normal(_))),
        escape_message()
    );
    let path = dir.join(&link.path);
    let folder = path.with_file_name("");
    fs_err::create_dir_all(&folder)?;
    let Ok(target) = dunce::canonicalize(folder.join(&link.target)) else { return Ok(false) };
    ensure!(target.starts_with(dir), escape_message());
    if path.exists() {
        return Ok(true);
    }
    // A program finds the SDK from its own real path, so a file gets a hard link. `amdclang` and
    // its like look for their siblings instead.
    let is_alias = folder.ends_with("bin") && files::name_of(&path).starts_with("amd");
    let is_in_wheels_own_bin = link.path.iter().count() == 3;
    let keeps_symlink = cfg!(unix) && is_alias && is_in_wheels_own_bin;
    if target.is_file() && !keeps_symlink {
        fs_err::hard_link(&target, &path)?;
    } else {
        // Windows lets only an administrator make these, and AMD's tools there need none.
        #[cfg(unix)]
        fs_err::os::unix::fs::symlink(&link.target, &path)?;
    }
    Ok(true)
}

/// Makes the two changes without which the Windows SDK does not serve MinGW.
pub fn adapt_to_mingw(dir: &Path) -> Result<()> {
    // This header takes `long` for 64 bits unless the compiler is Microsoft's.
    let header = "include/hip/amd_detail/amd_warp_functions.h";
    edit(dir, header, |text| text.replace("_MSC_VER", "_WIN32"))?;
    // For HIP with MinGW, CMake notes a module that it does not have, loads this package, and then
    // fails to include that module. It has no hook of its own in between.
    const FORGET: &str = "\nunset(CMAKE_HIP_ABI_FILES)\n";
    let package = "lib/cmake/hip-lang/hip-lang-config.cmake";
    edit(dir, package, |text| text.replace(FORGET, "") + FORGET)
}

/// Changes a file in each wheel's folder that has it.
fn edit(dir: &Path, file: &str, change: impl Fn(&str) -> String) -> Result<()> {
    for path in files::matching(dir, &format!("{WHEEL}*/{file}"))? {
        files::write(&path, change(&fs_err::read_to_string(&path)?).as_bytes())?;
    }
    Ok(())
}
