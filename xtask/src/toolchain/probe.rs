//! Asks an install what it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::Version;

use super::compiler::{Compiler, Flavor, dry_run_commands};
use super::host::msvc;
use super::{discover, oneapi, xcode};
use crate::files::{self, name_of};
use crate::matrix::ToolchainKind;
use crate::tool::{self, Tool};

/// Examines a compiler, or the install in a folder. `kind` says which is meant where there are several.
pub fn probe(path: &Path, kind: Option<ToolchainKind>) -> Result<Compiler> {
    if !path.exists() {
        bail!("there is no such file or folder");
    }
    let program =
        if path.is_dir() { discover::compiler_in(path, kind) } else { Some(path.to_owned()) };
    let program = program.context(match kind {
        Some(ToolchainKind::Oneapi) => "there is no icpx in it",
        Some(ToolchainKind::Xcode) => "it is not an Xcode; the command line tools have no Metal",
        _ => "there is no clang, hipcc or nvcc of this kind in it",
    })?;
    if name_of(&program) == "xcodebuild" {
        return xcode::probe(program);
    }
    let banner = Tool::new(&program).arg("--version").read()?;
    let after = |marker| Version::leading(banner.split_once(marker)?.1);

    let sdk = discover::sdk_of(&program).filter(|_| kind != Some(ToolchainKind::Llvm));
    let (flavor, version) =
        match (after(", V"), after("HIP version: "), after("clang version "), sdk) {
            _ if banner.contains(oneapi::BANNER) => {
                (Flavor::Icpx, after(oneapi::BANNER).context("its --version has no number")?)
            }
            (Some(cuda), ..) if banner.contains("Cuda compilation tools") => (Flavor::Nvcc, cuda),
            (_, Some(hip), ..) => (Flavor::Hipcc, hip),
            (.., Some(_), Some((root, bitcode))) => {
                let version = sdk_version(&root).context("its ROCm has no version file")?;
                (Flavor::Sdk { root, bitcode }, version)
            }
            (.., Some(clang), None) => (Flavor::Clang, clang),
            _ => bail!("its --version is not that of clang, hipcc, nvcc or icpx"),
        };
    let parts = vec![program.clone()];
    let mut compiler = Compiler {
        flavor,
        program,
        version,
        banner,
        parts,
        processors: Vec::new(),
        windows_sdk: None,
        msvc: None,
    };
    if matches!(compiler.kind(), ToolchainKind::Rocm | ToolchainKind::Cuda) {
        compiler.msvc = msvc::find(Some((compiler.kind(), &compiler.version)))?;
    }
    match compiler.flavor {
        Flavor::Nvcc => nvcc_parts(&mut compiler)?,
        Flavor::Icpx => oneapi::parts(&mut compiler)?,
        _ => clang_parts(&mut compiler)?,
    }
    Ok(compiler)
}

fn sdk_version(root: &Path) -> Option<Version> {
    let read = |name: &str| files::read_text(&root.join(name), 1 << 16).ok();
    let of_wheel = |path: &PathBuf| Version::leading(name_of(path).strip_prefix("rocm_sdk_core-")?);
    let of_wheels = discover::beside_wheel(root).iter().find_map(of_wheel);
    of_wheels.or_else(|| Version::leading(&read(".info/version")?)).or_else(|| {
        let text = ["share/hip/version", "bin/.hipVersion"].into_iter().find_map(read)?;
        let number =
            |key| text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok());
        Some(Version::new(&[number("HIP_VERSION_MAJOR=")?, number("HIP_VERSION_MINOR=")?]))
    })
}

/// Finds the programs behind a clang or hipcc by a dry run, and asks which processors they know.
fn clang_parts(compiler: &mut Compiler) -> Result<()> {
    let text = compiler.dry_run()?;
    let programs = dry_run_commands(&text).into_iter().filter_map(|args| args.into_iter().next());
    let programs: Vec<PathBuf> = programs.map(PathBuf::from).collect();
    let Some(clang) = programs.first() else {
        bail!(
            "it cannot compile HIP: {}",
            text.lines().find(|line| line.contains("error")).unwrap_or("no reason given")
        );
    };
    let listing = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"];
    let listing = tool::text(&Tool::new(clang).args(listing).output()?);
    compiler.processors = listing.lines().filter_map(|line| line.parse().ok()).collect();

    for program in &programs {
        compiler.parts.extend(program_parts(program)?);
    }
    let configs = text.lines().filter_map(|line| line.strip_prefix("Configuration file: "));
    compiler.parts.extend(configs.map(PathBuf::from));
    // ROCm's hipcc is a stub in front of one of these.
    let helpers =
        ["hipcc.pl", "hipcc.bin", "hipvars.pm"].map(|name| compiler.program.with_file_name(name));
    if let Flavor::Hipcc = compiler.flavor {
        compiler.parts.extend(helpers.into_iter().filter(|helper| helper.is_file()));
    }
    compiler.parts.sort();
    compiler.parts.dedup();
    Ok(())
}

/// One of LLVM's programs, and the libraries that hold most of it.
pub fn program_parts(program: &Path) -> Result<Vec<PathBuf>> {
    let found = which::which(program).ok().and_then(|found| dunce::canonicalize(found).ok());
    let found =
        found.with_context(|| format!("it needs {}, which is not installed", name_of(program)))?;
    let is_llvm = |path: &PathBuf| {
        let name = name_of(path);
        ["libLLVM", "libclang-cpp"].iter().any(|start| name.starts_with(start))
            && (name.contains(".so") || name.ends_with(".dylib"))
    };
    let libraries = files::children(&found.with_file_name("../lib")).into_iter().filter(is_llvm);
    Ok(libraries.filter_map(|library| dunce::canonicalize(library).ok()).chain([found]).collect())
}

/// Finds nvcc's own programs, its device library and the host compiler that preprocesses for it.
fn nvcc_parts(compiler: &mut Compiler) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    fs_err::write(scratch.path().join("empty.hip"), "")?;
    let tool = compiler.tool().dir(scratch.path());
    let output = tool.args(["--dryrun", "-x", "cu", "-cubin", "empty.hip"]).output()?;
    let text = tool::text(&output);
    if !output.status.success() {
        let host = if cfg!(windows) { "Visual Studio's C++ build tools" } else { "g++" };
        let reason = text.lines().rfind(|line| !line.starts_with("#$")).unwrap_or_default();
        bail!("it does not start ({}); nvcc needs {host}", reason.trim());
    }
    let setting = |name: &str| {
        let mut values = text.lines().filter_map(|line| line.strip_prefix(&format!("#$ {name}=")));
        values.next_back().map(|value| value.trim().to_owned())
    };
    let dirs = ["_HERE_", "CICC_PATH", "PATH"].into_iter().filter_map(setting);
    let search = std::env::join_paths(
        dirs.flat_map(|dirs| std::env::split_paths(&dirs).collect::<Vec<_>>()),
    )?;
    let find = |name| which::which_in(name, Some(&search), ".");
    for name in ["nvcc", "cicc", "ptxas", "fatbinary"] {
        compiler
            .parts
            .push(find(name).ok().with_context(|| format!("its {name} is not installed"))?);
    }
    compiler.parts.extend(find("gcc"));
    compiler
        .parts
        .extend(setting("NVVMIR_LIBRARY_DIR").iter().flat_map(|dir| files::children(dir.as_ref())));
    compiler.parts.extend(setting("_HERE_").map(|dir| Path::new(&dir).join("nvcc.profile")));
    compiler.parts.retain(|part| part.is_file());
    Ok(())
}
