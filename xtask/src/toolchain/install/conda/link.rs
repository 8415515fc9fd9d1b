//! Puts an unpacked conda package into an environment, as its `info/paths.json` describes.
//!
//! Most files become hard links. A file that names the folder in which the package was built is
//! copied, with the environment's folder in place of that one.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use serde::Deserialize;
use serde_json::json;

use crate::util::files;
use crate::util::process::Tool;

/// The longest `#!` line that every Linux reads whole.
const MAX_SHEBANG: usize = 127;

#[derive(Deserialize)]
struct Paths {
    paths: Vec<PackageFile>,
}

#[derive(Deserialize)]
struct PackageFile {
    #[serde(rename = "_path")]
    path: PathBuf,
    path_type: PathType,
    /// The folder that the package was built in, if the file names it.
    prefix_placeholder: Option<String>,
    #[serde(default)]
    file_mode: FileMode,
    /// Whether it must be a copy, because programs write to it.
    #[serde(default)]
    no_link: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum PathType {
    Hardlink,
    Softlink,
    Directory,
}

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
enum FileMode {
    #[default]
    Text,
    Binary,
}

/// Of two packages that have the same file, the later one's stays.
pub fn package(unpacked: &Path, prefix: &Path) -> Result<()> {
    let list = unpacked.join("info/paths.json");
    let Paths { paths } = serde_json::from_slice(&fs_err::read(&list)?)
        .with_context(|| format!("cannot read {}", list.display()))?;
    for file in &paths {
        let is_inside = file.path.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_inside, "{} names a file outside the package", list.display());
        place(file, &unpacked.join(&file.path), prefix)?;
    }
    // The bundler finds a library's licence through this record, as in an environment of conda's own.
    let paths: Vec<&PathBuf> = paths.iter().map(|file| &file.path).collect();
    let record = json!({ "extracted_package_dir": unpacked.to_string_lossy(), "files": paths });
    let name = format!("conda-meta/{}.json", files::name_of(unpacked));
    Ok(files::write_unsynced(&prefix.join(name), record.to_string().as_bytes())?)
}

fn place(file: &PackageFile, source: &Path, prefix: &Path) -> Result<()> {
    let target = prefix.join(&file.path);
    fs_err::create_dir_all(target.with_file_name(""))?;
    if target.symlink_metadata().is_ok_and(|old| !old.is_dir()) {
        fs_err::remove_file(&target)?;
    }
    match (&file.path_type, &file.prefix_placeholder) {
        (PathType::Directory, _) => fs_err::create_dir_all(&target)?,
        (PathType::Softlink, _) => {
            #[cfg(unix)]
            fs_err::os::unix::fs::symlink(fs_err::read_link(source)?, &target)?;
        }
        (PathType::Hardlink, Some(placeholder)) => {
            let content = relocate(&fs_err::read(source)?, placeholder, prefix, &file.file_mode)?;
            fs_err::write(&target, content)?;
            fs_err::set_permissions(&target, fs_err::metadata(source)?.permissions())?;
            if cfg!(target_os = "macos") && file.file_mode == FileMode::Binary {
                // macOS runs no program that was changed after it was signed. Other files cannot be signed.
                let sign = Tool::new("/usr/bin/codesign").args(["--force", "--sign", "-"]);
                sign.arg(&target).output()?;
            }
        }
        (PathType::Hardlink, None) => {
            if file.no_link || std::fs::hard_link(source, &target).is_err() {
                fs_err::copy(source, &target)?;
            }
        }
    }
    Ok(())
}

/// A file's content with `prefix` in place of the folder that it was built in.
fn relocate(content: &[u8], placeholder: &str, prefix: &Path, mode: &FileMode) -> Result<Vec<u8>> {
    let text = prefix.to_str().with_context(|| format!("{} is not Unicode", prefix.display()))?;
    let prefix = if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() };
    ensure!(!placeholder.is_empty(), "a package has an empty placeholder");
    match mode {
        FileMode::Text => Ok(relocate_text(content, placeholder, &prefix)),
        // Windows programs find their files by their own place.
        FileMode::Binary if cfg!(windows) => Ok(content.to_vec()),
        FileMode::Binary => relocate_binary(content, placeholder, &prefix),
    }
}

fn relocate_text(content: &[u8], placeholder: &str, prefix: &str) -> Vec<u8> {
    let first_line_end = memchr::memchr(b'\n', content).unwrap_or(content.len());
    let (first_line, rest) = content.split_at(first_line_end);
    let first_line = match shebang_through_path(first_line, placeholder, prefix) {
        Some(shebang) => shebang.into_bytes(),
        None => replace(first_line, placeholder, prefix),
    };
    [first_line, replace(rest, placeholder, prefix)].concat()
}

/// A `#!` line cannot name an interpreter whose path is long or has a space, so `env` must find it.
fn shebang_through_path(line: &[u8], placeholder: &str, prefix: &str) -> Option<String> {
    let command = str::from_utf8(line).ok()?.strip_prefix("#!")?.trim_start();
    let interpreter_and_args = command.strip_prefix(placeholder)?;
    let length = "#!".len() + prefix.len() + interpreter_and_args.len();
    if length <= MAX_SHEBANG && !prefix.contains(' ') {
        return None;
    }
    let path_end = interpreter_and_args.find(' ').unwrap_or(interpreter_and_args.len());
    let name_start = interpreter_and_args[..path_end].rfind('/')? + 1;
    Some(format!("#!/usr/bin/env {}", &interpreter_and_args[name_start..]))
}

/// Rewrites each C string that has the placeholder, and pads it with zeros so that nothing moves.
fn relocate_binary(content: &[u8], placeholder: &str, prefix: &str) -> Result<Vec<u8>> {
    if prefix.len() > placeholder.len() {
        let most = placeholder.len();
        bail!("{prefix} is longer than {most} bytes; set FATSHIP_TOOLCHAINS to a shorter folder");
    }
    let mut relocated = content.to_vec();
    let mut done = 0;
    while let Some(offset) = memmem::find(&content[done..], placeholder.as_bytes()) {
        let start = done + offset;
        let end = memchr::memchr(0, &content[start..]).map_or(content.len(), |nul| start + nul);
        let mut string = replace(&content[start..end], placeholder, prefix);
        string.resize(end - start, 0);
        relocated[start..end].copy_from_slice(&string);
        done = end;
    }
    Ok(relocated)
}

fn replace(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut replaced = Vec::new();
    let mut copied = 0;
    for start in memmem::find_iter(bytes, from.as_bytes()) {
        replaced.extend_from_slice(&bytes[copied..start]);
        replaced.extend_from_slice(to.as_bytes());
        copied = start + from.len();
    }
    replaced.extend_from_slice(&bytes[copied..]);
    replaced
}
