//! Starts an engine through the product's command, beside starting it directly.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::measure::{command, json, time, write};

const RUNS: usize = 300;

const MATRIX: &str = r#"schema: 1
product: { name: demo, version: 1.0.0 }
engine: { prebuilt: { path: out, program: engine } }
floors: { glibc: "2.99" }
installer: { url: "http://localhost" }
variants: { plain: { backend: cpu }, any: { backend: vulkan } }
"#;

/// It uses the updater that fatship builds for an installer, and this PC's real sysfs.
pub fn run(dir: &Path) -> Result<()> {
    write(dir.join("matrix.yaml"), MATRIX)?;
    fs_err::create_dir(dir.join("out"))?;
    fs_err::copy("/bin/true", dir.join("out/engine"))?;
    json(dir, &["keygen", "--no-password", "--out", "keys"])?;
    json(dir, &["release", "--key", "keys/fatship.key", "--to", "site"])?;
    let pattern = dir.join("site/updater-*");
    let updater =
        glob::glob(&pattern.to_string_lossy())?.next().context("no updater was built")??;
    time(command(dir, "install", &[]).arg(updater).arg("updater"))?;
    let standin = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vulkan/standin.c");
    time(&mut command(dir, "cc", &["-shared", "-fPIC", standin, "-o", "libvulkan.so.1"]))?;

    let on_this_pc = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(dir).env("HOME", dir).env("LD_LIBRARY_PATH", dir);
        command.env("VK_STANDIN_DEVICES", "2 1002 67df 1 A card").stdout(Stdio::null());
        command
    };
    for backend in ["cpu", "vulkan"] {
        let mut setup = on_this_pc(&dir.join("updater"));
        setup.args(["setup", "--feed", "site", "--key", "keys/fatship.pub", "--no-modify-path"]);
        time(setup.args(["--command", backend, "--backend", backend, "--root", backend]))?;
        let root = dir.join(backend);
        let (direct, _) = milliseconds(&mut on_this_pc(&root.join("current/engine")))?;
        let (median, slow) = milliseconds(&mut on_this_pc(&root.join("bin").join(backend)))?;
        println!(
            "  {backend:8} directly {direct:.1} ms   through the command {median:.1} ms, which adds {:.1} ms; 99% under {slow:.1} ms",
            median - direct
        );
    }
    Ok(())
}

/// The median and the 99th percentile of many runs, after one that is not counted.
fn milliseconds(command: &mut Command) -> Result<(f64, f64)> {
    let mut times = Vec::new();
    for _ in 0..=RUNS {
        let start = Instant::now();
        ensure!(command.status()?.success(), "{command:?} failed");
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.remove(0);
    times.sort_by(f64::total_cmp);
    Ok((times[RUNS / 2], times[RUNS * 99 / 100]))
}
