//! Channels, promotion and pruning in each kind of destination, and publishing to a bucket.

pub mod bucket;
mod channels;
mod pruning;
mod s3;
mod year;

use std::collections::BTreeSet;

use crate::harness::Run;
use crate::shipping::Shop;

const CPU: &str = "linux-x86_64-cpu-cpu";

/// Releases a CPU package of this version to the folder `site`.
fn release(shop: &Shop, version: &str, more: &[&str]) -> Run {
    let archive = shop.package(version, CPU, "", |_, _| {});
    shop.release(&[&[archive.as_str()], more].concat())
}

/// The version that a client with key `a` would get from an address.
#[track_caller]
fn offered(shop: &Shop, address: &str, channel: &str) -> String {
    let from = ["pick", "--feed", address, "--key", "a/fatship.pub", "--channel", channel];
    let picked = shop.json(&[&from[..], &["--backend", "cpu"]].concat());
    picked["version"].as_str().unwrap().to_owned()
}

/// The files at any depth in a folder of the project.
fn files(shop: &Shop, folder: &str) -> BTreeSet<String> {
    let dir = shop.dir.join(folder);
    let entries = walkdir::WalkDir::new(&dir).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(&dir).unwrap().to_str().unwrap().to_owned()).collect()
}
