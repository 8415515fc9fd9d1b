//! Nothing of the user's is lost, a killed command can be finished, and output can be believed.

mod cache;
mod files;
mod kills;
mod output;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::harness::Run;
use crate::shipping::Shop;

/// A prebuilt engine for the CPU, which needs no compiler.
const PREBUILT: &str = "engine:
  prebuilt: { path: out, program: engine }
  smoke: { expect: ready }
variants: { cpu: { backend: cpu } }
";
const RELEASE: &str = "release --to site --key a/fatship.key";
const INSTALL: &str = "install --root root --feed site --key a/fatship.pub --backend cpu";
const ARCHIVE: &str = "demo-1.0.0-linux-x86_64-cpu-cpu.zip";

/// A project with keys whose matrix is [`PREBUILT`] and then `more`.
fn shop(more: &str) -> Shop {
    let shop = Shop::new();
    shop.matrix(&format!("{PREBUILT}{more}")).write("out/engine", "#!/bin/sh\necho ready\n");
    let toolchains = shop.dir.with_extension("toolchains");
    Shop(shop.0.env("FATSHIP_TOOLCHAINS", toolchains))
}

/// Runs fatship with the words of a line.
fn fatship(shop: &Shop, line: &str) -> Run {
    let words: Vec<&str> = line.split(' ').collect();
    shop.fatship(&words).output().unwrap().into()
}

/// Runs a shell script in the project's folder.
#[track_caller]
fn sh(shop: &Shop, script: &str) -> String {
    Run::from(shop.command("sh").args(["-ec", script]).output().unwrap()).ok().stdout
}

/// Each file under a folder, with its content.
fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(dir).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap())).collect()
}
