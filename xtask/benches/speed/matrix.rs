//! This repository's own matrix: whole, and its kernels beside the same commands under CMake.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::{FATSHIP, Time, command, compare, cores, json, time, write};

const EDITED: &str = "kernels/core/softmax.hip";

fn copy_repository(dir: &Path) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    time(
        command(&root, "sh", &["-c", "git ls-files -z | xargs -0 cp --parents -t \"$0\""]).arg(dir),
    )
    .map(drop)
}

fn build(dir: &Path) -> Result<Time> {
    time(command(dir, FATSHIP, &["build", "--all"]).env_remove("CARGO_TARGET_DIR"))
}

/// Builds from nothing but installed toolchains, and then again. Gives both times.
fn cold_and_unchanged(dir: &Path) -> Result<(f64, f64)> {
    let stamps = || -> Result<Vec<_>> {
        glob::glob(&format!("{}/dist/*.zip", dir.display()))?
            .map(|zip| Ok(zip?.metadata()?.modified()?))
            .collect()
    };
    let (cold, before) = (build(dir)?, stamps()?);
    let floor = cold.children / cores() as f64;
    println!(
        "  cold: {:.1} s, {:+.1} % over the {floor:.1} s that its programs' CPU time takes on these cores",
        cold.wall,
        (cold.wall / floor - 1.0) * 100.0
    );
    // A file is hashed again until it is two seconds old.
    std::thread::sleep(std::time::Duration::from_secs(3));
    let unchanged = (0..3)
        .map(|_| build(dir).map(|time| time.wall))
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .fold(f64::MAX, f64::min);
    ensure!(stamps()? == before, "an archive was rewritten");
    println!(
        "  unchanged: {unchanged:.2} s, {:.2} % of that; none of {} archives is rewritten",
        unchanged / cold.wall * 100.0,
        before.len()
    );
    Ok((cold.wall, unchanged))
}

/// With the engine's builds, the audit and the smoke tests.
pub fn whole(dir: &Path) -> Result<()> {
    copy_repository(dir)?;
    cold_and_unchanged(dir).map(drop)
}

/// Without the engine, which cargo would build the same for both.
pub fn kernels(dir: &Path) -> Result<()> {
    copy_repository(dir)?;
    let matrix = fs_err::read_to_string(dir.join("matrix.yaml"))?;
    write(
        dir.join("matrix.yaml"),
        &matrix.lines().filter(|line| !line.starts_with("engine:")).collect::<Vec<_>>().join("\n"),
    )?;
    let (cold, unchanged) = cold_and_unchanged(dir)?;
    let script = write_peer(dir)?;
    let peer = || time(&mut command(dir, "sh", &["-ec", &script])).map(|time| time.wall);
    compare("cold", cold, peer()?);
    compare("unchanged", unchanged, peer()?);
    write(
        dir.join(EDITED),
        &(fs_err::read_to_string(dir.join(EDITED))?
            + "extern \"C\" __attribute__((global)) void added(int* x) { *x = 1; }\n"),
    )?;
    compare("one kernel edited", build(dir)?.wall, peer()?);
    Ok(())
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Writes a CMake project for each package, and gives the script that builds, zips and hashes them all.
///
/// The kernels take macros for each arch, so each unit is a command, with the very arguments that fatship gave it.
fn write_peer(dir: &Path) -> Result<String> {
    let mut recipes = Vec::new();
    for file in glob::glob(&format!("{}/fatship-cache/compile-3/notes/*", dir.display()))? {
        let record: Value = serde_json::from_str(
            fs_err::read_to_string(file?)?.lines().nth(1).unwrap_or_default(),
        )?;
        recipes.push(texts(&record[0]["args"]).map(str::to_owned).collect::<Vec<_>>());
    }
    let doctor = json(dir, &["doctor"])?;
    let compiler = |toolchain: &Value| {
        Some((
            toolchain["name"].as_str()?.to_owned(),
            toolchain["candidates"][0]["path"].as_str()?.to_owned(),
        ))
    };
    let compilers: BTreeMap<String, String> =
        doctor["toolchains"].as_array().into_iter().flatten().filter_map(compiler).collect();
    let bundler = which::which("clang-offload-bundler-22")
        .or_else(|_| which::which("clang-offload-bundler"))
        .context("the peer needs clang-offload-bundler")?;

    let mut script = String::new();
    for package in json(dir, &["plan"])?["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|package| package["archs"][0].is_string())
    {
        let (name, is_hip) =
            (package["name"].as_str().unwrap_or_default(), package["backend"] == "hip");
        let compiler = &compilers[package["toolchain"].as_str().unwrap_or_default()];
        let (mut project, mut fatbins) =
            ("cmake_minimum_required(VERSION 3.21)\nproject(peer NONE)\n".to_owned(), Vec::new());
        for component in package["components"].as_array().into_iter().flatten() {
            for source in texts(&component["sources"])
                .flat_map(|pattern| glob::glob(&format!("{}/{pattern}", dir.display())))
                .flatten()
                .flatten()
            {
                let (stem, source) = (
                    source.file_stem().unwrap_or_default().display().to_string(),
                    source.strip_prefix(dir)?.display().to_string(),
                );
                let (mut objects, mut parts, mut targets) =
                    (String::new(), String::new(), String::new());
                for arch in texts(&component["archs"]) {
                    let is_it = |args: &&Vec<String>| {
                        args.last() == Some(&source)
                            && args.iter().any(|arg| arg.ends_with(&format!("arch={arch}")))
                    };
                    let (args, object) = (
                        recipes.iter().find(is_it).context("a unit has no recipe")?.join(" "),
                        format!("${{CMAKE_BINARY_DIR}}/{stem}-{arch}.o"),
                    );
                    project += &format!(
                        "add_custom_command(OUTPUT {object} DEPENDS {0}/{source} WORKING_DIRECTORY {0} COMMAND ccache {compiler} {args} -o {object})\n",
                        dir.display()
                    );
                    objects += &format!(" {object}");
                    targets += &format!(",hipv4-amdgcn-amd-amdhsa--{arch}");
                    parts += &match arch.split_once('_') {
                        Some((form, number)) => format!(
                            " --image3=kind={},sm={number},file={object}",
                            if form == "sm" { "elf" } else { "ptx" }
                        ),
                        None => format!(" -input={object}"),
                    };
                }
                let join = match is_hip {
                    true => format!(
                        "{} -type=o -bundle-align=4096 -targets=host-x86_64-unknown-linux-gnu{targets} -input=/dev/null{parts} -output={stem}.fatbin",
                        bundler.display()
                    ),
                    false => format!(
                        "{} -64 --compress-all --create={stem}.fatbin{parts}",
                        Path::new(compiler).with_file_name("fatbinary").display()
                    ),
                };
                project += &format!(
                    "add_custom_command(OUTPUT {stem}.fatbin DEPENDS{objects} COMMAND {join})\n"
                );
                fatbins.push(format!("{stem}.fatbin"));
            }
        }
        let fatbins = fatbins.join(" ");
        project += &format!(
            "add_custom_command(OUTPUT sum DEPENDS {fatbins} COMMAND zip -q package.zip {fatbins} COMMAND sha256sum package.zip > sum)\nadd_custom_target(package ALL DEPENDS sum)\n"
        );
        write(dir.join("peer").join(name).join("CMakeLists.txt"), &project)?;
        script += &format!(
            "[ -e peer/{name}/build ] || cmake -GNinja -S peer/{name} -B peer/{name}/build\nninja -j{} -C peer/{name}/build\n",
            cores()
        );
    }
    Ok(script)
}
