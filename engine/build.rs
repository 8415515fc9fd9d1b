//! Compiles the kernel sources for the CPU backend, and writes the table of their entry points.
//!
//! When fatship builds the engine, `FATSHIP_SOURCES_<COMPONENT>` and `FATSHIP_INCLUDES_<COMPONENT>`
//! name the files that went into the package. They are used instead of `kernels/`, so that the CPU
//! checks the code that is shipped.

#[path = "cpu/units.rs"]
mod units;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use units::{UNITS, Unit};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() {
    if let Err(error) = build() {
        println!(
            "cargo::error=cannot compile the kernels for the CPU: {}",
            error.to_string().replace('\n', " ")
        );
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    println!("cargo::rerun-if-changed=cpu");

    let objects = compile_all(&out)?;
    compiler().objects(objects).try_compile("fatship_cpu_kernels")?;
    Ok(fs::write(out.join("cpu_kernels.rs"), entry_table()?)?)
}

/// Compiles the units on several threads. `cc` cannot do that itself, because each unit has include
/// folders of its own.
fn compile_all(out: &Path) -> Result<Vec<PathBuf>> {
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1usize);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for units in UNITS.chunks(UNITS.len().div_ceil(jobs.max(1))) {
            workers.push(scope.spawn(|| compile_each(units, out)));
        }
        let mut objects = Vec::new();
        for worker in workers {
            objects.extend(worker.join().map_err(|_| "a worker panicked")??);
        }
        Ok(objects)
    })
}

fn compile_each(units: &[Unit], out: &Path) -> Result<Vec<PathBuf>> {
    let mut objects = Vec::new();
    for unit in units {
        objects.extend(compile(unit, out)?);
    }
    Ok(objects)
}

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    // The kernels are optimised in every profile, or the selftest would take minutes. Debug info is
    // left out, because it would contain the build folder's path.
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(2).debug(false).warnings(false);
    if build.try_get_compiler().is_ok_and(|tool| tool.is_like_msvc()) {
        build.flag("/GR-");
    } else {
        // Kernels read one buffer as several types. Fused multiply-adds would make results differ
        // by CPU.
        build.flags([
            "-fno-exceptions",
            "-fno-rtti",
            "-fno-strict-aliasing",
            "-fno-math-errno",
            "-ffp-contract=off",
        ]);
    }
    build
}

fn compile(unit: &Unit, out: &Path) -> Result<Vec<PathBuf>> {
    let kernels = Path::new("..").join("kernels");
    let file = format!("{}.hip", unit.stem);
    let source = paths_from_env("SOURCES", unit).into_iter().find(|path| path.ends_with(&file));
    let mut folders = vec![match source.as_deref().and_then(Path::parent) {
        Some(folder) => folder.to_owned(),
        None => kernels.join(unit.component),
    }];
    folders.extend(paths_from_env("INCLUDES", unit));
    folders.push(kernels.join("include"));
    for folder in &folders {
        watch(folder);
    }

    let wrapper = out.join(unit.wrapper_name());
    fs::write(&wrapper, unit.wrapper())?;
    Ok(compiler().include("cpu").includes(&folders).file(wrapper).try_compile_intermediates()?)
}

fn watch(folder: &Path) {
    // Cargo would take a missing folder as changed on every build.
    if folder.exists() {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
}

fn paths_from_env(kind: &str, unit: &Unit) -> Vec<PathBuf> {
    let name = format!("FATSHIP_{kind}_{}", unit.component.to_uppercase().replace('-', "_"));
    println!("cargo::rerun-if-env-changed={name}");
    let list = env::var_os(name).unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The Rust source of the table of kernels, which `src/backend/cpu.rs` includes.
fn entry_table() -> Result<String> {
    let mut declarations = String::new();
    let mut entries = String::new();
    for unit in UNITS {
        for name in unit.kernels {
            let symbol = unit.symbol(name);
            writeln!(declarations, "fn {symbol}(arguments: *mut *mut c_void);")?;
            writeln!(
                entries,
                "CpuKernel {{ name: {name:?}, emulates: {:?}, run: {symbol} }},",
                unit.emulates
            )?;
        }
    }
    Ok(format!(
        "unsafe extern \"C\" {{\n{declarations}}}\nconst CPU_KERNELS: &[CpuKernel] = &[\n{entries}];\n"
    ))
}
