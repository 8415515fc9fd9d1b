//! Archives a folder with fatship and with `zip -6`, and prints the ratios.
//!
//! `cargo bench -p fatship-packaging --bench archive -- FOLDER`

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use fatship_gpu::{Backend, Platform};
use fatship_packaging::build::{Stage, write_archive};
use fatship_packaging::{Manifest, Product};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().skip(1).find(|arg| arg != "--bench");
    let folder = PathBuf::from(folder.ok_or("name a folder to archive, by its absolute path")?);
    for tool in ["zip", "unzip"] {
        Command::new(tool)
            .arg("-v")
            .output()
            .map_err(|error| format!("cannot run `{tool}`: {error}; install it"))?;
    }
    let out = tempfile::tempdir()?;
    let ours = out.path().join("fatship.zip");
    let theirs = out.path().join("zip.zip");
    let product = Product { name: "bench".into(), version: "1".into() };
    let mut manifest = Manifest::new(product, Platform::LinuxX86_64, Backend::Cpu, "cpu");
    // Once untimed, so that both find the files in the page cache.
    Stage::new(&folder).files()?;

    let start = Instant::now();
    manifest.files = Stage::new(&folder).files()?;
    write_archive(&manifest, &folder, std::fs::File::create(&ours)?)?;
    let our_time = start.elapsed().as_secs_f64();

    let start = Instant::now();
    let zip = Command::new("zip")
        .args(["-6", "-qr"])
        .arg(&theirs)
        .arg(".")
        .current_dir(&folder)
        .status()?;
    let their_time = start.elapsed().as_secs_f64();
    if !zip.success() || !Command::new("unzip").arg("-qt").arg(&ours).status()?.success() {
        return Err("zip or unzip failed".into());
    }

    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let our_size = megabytes(ours.metadata()?.len());
    let their_size = megabytes(theirs.metadata()?.len());
    println!(
        "{} files, {:.0} MB",
        manifest.files.len(),
        megabytes(manifest.files.iter().map(|file| file.size).sum())
    );
    println!("fatship, with hashing  {our_time:6.1} s  {our_size:8.1} MB");
    println!("zip -6                 {their_time:6.1} s  {their_size:8.1} MB");
    println!(
        "{:.1}x as fast, {:+.1} % in size",
        their_time / our_time,
        (our_size / their_size - 1.0) * 100.0
    );
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        println!("peak memory {}", peak.trim());
    }
    Ok(())
}
