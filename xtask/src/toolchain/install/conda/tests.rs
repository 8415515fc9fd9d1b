//! Installs packages of both formats from a folder that stands for the channel.

use std::io::{Cursor, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_packaging::Digest;
use serde_json::json;

use super::{download, link};
use crate::toolchain::install::lock::Package;
use crate::util::{files, http};

/// The folder that the packages were built in. It is long, as conda's is.
fn placeholder() -> String {
    format!("/build/{}", "p".repeat(200))
}

fn tar() -> Vec<u8> {
    let old = placeholder();
    let paths = json!({ "paths": [
        { "_path": "lib/plain", "path_type": "hardlink" },
        { "_path": "lib/link", "path_type": "softlink" },
        { "_path": "bin/script", "path_type": "hardlink", "file_mode": "text", "prefix_placeholder": old },
        { "_path": "bin/program", "path_type": "hardlink", "file_mode": "binary", "prefix_placeholder": old },
    ]});
    let members = [
        ("info/paths.json", paths.to_string()),
        ("lib/plain", "plain".to_owned()),
        ("bin/script", format!("#!{old}/bin/perl -w\nuse lib '{old}/lib';\n")),
        ("bin/program", format!("head\0{old}/lib:{old}/bin\0tail")),
    ];
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o755);
    for (path, content) in members {
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Symlink);
    tar.append_link(&mut header, "lib/link", "plain").unwrap();
    tar.into_inner().unwrap()
}

fn conda_archive() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("pkg-a-1-0.tar.zst", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&zstd::encode_all(tar().as_slice(), 1).unwrap()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn tar_bz2_archive() -> Vec<u8> {
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(&tar()).unwrap();
    bzip2.finish().unwrap()
}

fn publish(root: &Path, file: &str, archive: &[u8]) -> Package {
    files::write(&root.join("channel").join(file), archive).unwrap();
    Package { file: file.into(), sha256: Digest::of(archive), size: archive.len() as u64 }
}

fn install(root: &Path, package: &Package, name: &str) -> Result<PathBuf> {
    let channel = http::folder_address(root.join("channel").to_str().unwrap()).unwrap();
    let unpacked =
        download::unpack_all(std::slice::from_ref(package), &root.join("store"), &channel)?;
    let prefix = root.join(name);
    link::package(&unpacked[0], &prefix)?;
    Ok(prefix)
}

#[test]
fn a_package_of_either_format_is_linked_and_names_its_new_folder() {
    let archives =
        [("linux-64/a-1-0.conda", conda_archive()), ("noarch/a-1-0.tar.bz2", tar_bz2_archive())];
    for (file, archive) in archives {
        let root = tempfile::tempdir().unwrap();
        let package = publish(root.path(), file, &archive);
        let prefix = install(root.path(), &package, "env").unwrap();
        let read = |path| std::fs::read_to_string(prefix.join(path)).unwrap();
        let new = prefix.display().to_string();

        assert_eq!(read("lib/link"), "plain");
        assert_eq!(read("bin/script"), format!("#!{new}/bin/perl -w\nuse lib '{new}/lib';\n"));
        let padding = "\0".repeat(2 * (placeholder().len() - new.len()));
        assert_eq!(read("bin/program"), format!("head\0{new}/lib:{new}/bin{padding}\0tail"));
        let mode = prefix.join("bin/program").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o111, 0o111);
    }
}

#[test]
fn a_second_environment_shares_the_files_and_downloads_nothing() {
    let root = tempfile::tempdir().unwrap();
    let package = publish(root.path(), "linux-64/a-1-0.conda", &conda_archive());
    let first = install(root.path(), &package, "first").unwrap();
    std::fs::remove_dir_all(root.path().join("channel/linux-64")).unwrap();
    let second = install(root.path(), &package, "with space").unwrap();

    let inode = |prefix: &Path| prefix.join("lib/plain").metadata().unwrap().ino();
    assert_eq!(inode(&first), inode(&second));
    let script = std::fs::read_to_string(second.join("bin/script")).unwrap();
    assert!(script.starts_with("#!/usr/bin/env perl -w\n"), "{script}");
}

#[test]
fn a_wrong_hash_a_strange_name_and_too_long_a_folder_are_refused() {
    let root = tempfile::tempdir().unwrap();
    let good = publish(root.path(), "linux-64/a-1-0.conda", &conda_archive());
    let refusal =
        |package: &Package, name| format!("{:#}", install(root.path(), package, name).unwrap_err());

    let altered = Package { sha256: Digest::of(b"other"), ..good.clone() };
    assert!(refusal(&altered, "env").contains("does not have the hash in fatship.lock"));
    for file in ["../a-1-0.conda", "linux-64/../a.conda", "linux-64/a-1-0.zip", "//host/a.conda"] {
        let strange = Package { file: file.into(), ..good.clone() };
        assert!(refusal(&strange, "env").contains("is not a conda package"), "{file}");
    }
    assert!(!root.path().join("env").exists());
    let long = "e".repeat(220);
    assert!(refusal(&good, &long).contains("set FATSHIP_TOOLCHAINS to a shorter folder"));
}
