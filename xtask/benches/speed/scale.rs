//! Time and memory at a usual size, and at ten times that.

use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Digest, Manifest, Product};
use serde_json::json;

use crate::measure::{FATSHIP, command, time, write};

const ARCHS: [&str; 5] = ["gfx1030", "gfx1031", "gfx1032", "gfx1100", "gfx1101"];
const FEED: &[&str] = &["feed", "--key", "keys/fatship.key", "--to", "site", "packages"];
const COMMANDS: [(&str, &[&str]); 4] = [
    ("plan", &["plan"]),
    ("build, unchanged", &["build"]),
    ("feed", FEED),
    ("pick", &["pick", "--feed", "published", "--key", "keys/fatship.pub", "--gpu", "gfx1032"]),
];

pub fn run(dir: &Path) -> Result<()> {
    println!("  20 packages, 100 sources, 200 entries and 100 reports; then ten times as many");
    let (usual, large) = (measure(&dir.join("usual"), 1)?, measure(&dir.join("large"), 10)?);
    for (((name, _), (time, memory)), (more_time, more_memory)) in
        COMMANDS.iter().zip(usual).zip(large)
    {
        println!(
            "  {name:18} {time:6.3} s to {more_time:6.3} s, {:4.1}x   {memory:4.0} MB to {more_memory:4.0} MB, {:4.1}x",
            more_time / time,
            more_memory / memory
        );
    }
    Ok(())
}

/// Each command's better time of two, and its peak memory.
fn measure(dir: &Path, size: usize) -> Result<Vec<(f64, f64)>> {
    let fatship = |args: &[&str]| time(&mut command(dir, FATSHIP, args));
    write_project(dir, 20 * size)?;
    fatship(&["keygen", "--no-password", "--out", "keys"])?;
    fatship(&["build"])?;
    write_packages(dir, 200 * size)?;
    write_reports(dir, 100 * size)?;
    // What `feed` stages is laid out as it would be published.
    fatship(&[FEED, &["--outbox", "published"]].concat())?;
    let one = |(_, args): &(&str, &[&str])| {
        let run = || {
            time(command(dir, "time", &["-f", "%M", "-o", "peak", FATSHIP]).args(*args))
                .map(|time| time.wall)
        };
        let best = run()?.min(run()?);
        Ok((best, fs_err::read_to_string(dir.join("peak"))?.trim().parse::<f64>()? / 1000.0))
    };
    COMMANDS.iter().map(one).collect()
}

/// Each package has five sources of its own. If all shared them, the output would grow a hundredfold.
fn write_project(dir: &Path, packages: usize) -> Result<()> {
    let (mut components, mut variants) = (String::new(), String::new());
    for n in 0..packages {
        components += &format!("  c{n}: {{ sources: [k{n}/*.hip] }}\n");
        variants += &format!(
            "  v{n}: {{ backend: hip, archs: [{}], components: [c{n}] }}\n",
            ARCHS[n % ARCHS.len()]
        );
        for source in 0..5 {
            write(
                dir.join(format!("k{n}/s{source}.hip")),
                &format!(
                    "extern \"C\" __attribute__((global)) void k{source}(int* x) {{ *x = {n}; }}\n"
                ),
            )?;
        }
    }
    fs_err::copy(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../fatship.lock"),
        dir.join("fatship.lock"),
    )?;
    let head = "schema: 1\nproduct: { name: bench, version: 1.0.0 }\ntoolchains: { llvm: { kind: llvm, version: \"22\" } }\n";
    write(dir.join("matrix.yaml"), &format!("{head}components:\n{components}variants:\n{variants}"))
}

/// Packages that each hold one of the fatbins just built.
fn write_packages(dir: &Path, count: usize) -> Result<()> {
    fs_err::create_dir_all(dir.join("packages"))?;
    for (index, arch) in ARCHS.iter().enumerate() {
        let (unpacked, staged) = (tempfile::tempdir()?, tempfile::tempdir()?);
        fatship_packaging::Package::open(
            &dir.join(format!("dist/bench-1.0.0-linux-x86_64-hip-v{index}.zip")),
        )?
        .unpack(unpacked.path())?;
        let mut stage = Stage::new(staged.path());
        stage.add(
            "k.hipfb",
            Role::Data,
            fs_err::File::open(unpacked.path().join(format!("kernels/c{index}/s0.hipfb")))?,
        )?;
        for n in (index..count).step_by(ARCHS.len()) {
            let product = Product { name: "bench".into(), version: "1.0.0".into() };
            let mut manifest =
                Manifest::new(product, Platform::LinuxX86_64, Backend::Hip, &format!("p{n}"));
            let arch: Arch = arch.parse()?;
            (manifest.images, manifest.archs, manifest.files) =
                (vec![arch.clone().into()], vec![arch], stage.files()?);
            write_archive(
                &manifest,
                staged.path(),
                std::fs::File::create(dir.join("packages").join(manifest.archive_name()))?,
            )?;
        }
    }
    Ok(())
}

fn write_reports(dir: &Path, count: usize) -> Result<()> {
    (0..count).try_for_each(|n| {
        let figure = json!({ "name": "gemm", "unit": "TFLOP/s", "median": 2, "min": 1, "max": 3, "count": 5 });
        let report = json!({
            "schema": 1, "created_at": "2026-01-01T00:00:00Z", "made_by": "the benchmark", "passed": true, "summary": "made up",
            "package": { "name": "p", "product": { "name": "bench", "version": "1.0.0" }, "platform": "linux-x86_64", "backend": "hip", "self_built": false },
            "gpu": { "name": "a card", "arch": ARCHS[n % ARCHS.len()] },
            "code": { "core": Digest::of(&n.to_le_bytes()) },
            "figures": vec![figure; 20],
            "accepted": { "id": n.to_string(), "at": "2026-01-01T00:00:00Z", "origin": "published" },
        });
        write(dir.join(format!("reports/{n}.json")), &report.to_string())
    })
}
