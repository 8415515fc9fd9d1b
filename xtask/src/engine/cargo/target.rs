//! What cargo needs to build for a platform on this host: a linker, a sysroot, Rust's own library.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::{Os, Platform, Version};
use fatship_packaging::Floors;
use fatship_packaging::build::Dependency;

use crate::cache::ToolchainsLayout;
use crate::engine::native::cross;
use crate::plan::Package;
use crate::term::{Problem, Problems};
use crate::toolchain::host::gcc::{Gcc, mingw};
use crate::toolchain::install::{Environments, Request, warn_unlocked};
use crate::util::files;
use crate::util::process::{Tool, flag};

const WINDOWS_GNU: &str = "x86_64-pc-windows-gnu";

/// dlltool splits its temporary files' prefix at spaces, so this takes the folder off rustc's, which
/// is the last argument. The name must stay: the linker groups a DLL's imports by it.
const DLLTOOL: &str = r#"#!/bin/sh
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
for prefix; do :; done
cd "$work" && "$FATSHIP_DLLTOOL" "$@" --temp-prefix "${prefix##*/}"
"#;

/// rustc with another sysroot, for build scripts too, which no flag of cargo's reaches.
const RUSTC: &str = r#"#!/bin/sh
exec "$FATSHIP_RUSTC" --sysroot "$FATSHIP_SYSROOT" "$@"
"#;

/// What a Linux program is linked with.
#[derive(Clone, Copy)]
pub enum Linker<'a> {
    /// This machine's compiler, against the locked glibc.
    LockedGlibc,
    /// The locked GCC, which also compiles the engine's C++.
    Gcc(&'a Gcc),
    /// This machine's compiler and libraries.
    Machine,
}

/// The arguments, flags and variables with which cargo builds for one platform.
#[derive(Default)]
pub struct Target {
    pub triple: String,
    /// Whether it links against this machine's glibc, for want of the locked one.
    pub uses_machine_glibc: bool,
    pub cargo_args: Vec<&'static str>,
    pub rustflags: Vec<OsString>,
    pub env: Vec<(String, OsString)>,
    /// Folders of this machine that could end up in the program, each with a name to stand for it.
    pub folders: Vec<(PathBuf, &'static str)>,
}

/// rustc, in the engine's folder.
pub fn rustc(dir: &Path) -> Tool {
    Tool::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into())).dir(dir)
}

/// The Rust toolchain that a project's folder selects.
pub struct Rust {
    host: String,
    version: Version,
    sysroot: PathBuf,
    commit: String,
}

impl Rust {
    pub fn find(dir: &Path) -> Result<Self> {
        let rustc = rustc(dir);
        let about = rustc.clone().arg("-vV").read().context("a `cargo` engine needs Rust")?;
        let field =
            |name: &str| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        Ok(Self {
            host: field("host: ").to_owned(),
            version: Version::leading(field("release: ")).context("rustc -vV names no release")?,
            sysroot: rustc.args(["--print", "sysroot"]).read()?.trim_end().into(),
            commit: field("commit-hash: ").to_owned(),
        })
    }

    /// Its standard library, which is in every engine.
    pub fn dependency(&self) -> Dependency {
        Dependency {
            name: "rust-std".into(),
            version: Some(self.version.to_string()),
            license: Some("MIT OR Apache-2.0".into()),
            ..Dependency::default()
        }
    }

    fn source(&self) -> PathBuf {
        self.sysroot.join("lib/rustlib/src/rust")
    }

    fn has_std(&self, triple: &str) -> bool {
        self.sysroot.join("lib/rustlib").join(triple).is_dir()
    }
}

/// All that building for a platform may install, on a host that can build for it.
///
/// An engine with its own kernels gets its glibc with the locked GCC.
pub fn requests(package: &Package, rust: &Rust, has_own_kernels: bool) -> Vec<Request> {
    let platform = package.platform;
    match platform.os() {
        Os::Linux if !has_own_kernels => vec![sysroot(platform)],
        Os::Windows if !package.is_built_on_windows() => vec![mingw(), rust_src(rust)],
        _ => Vec::new(),
    }
}

fn sysroot(platform: Platform) -> Request {
    let package = if platform == Platform::LinuxAarch64 {
        "sysroot_linux-aarch64"
    } else {
        "sysroot_linux-64"
    };
    Request::new("glibc", &Floors::default_glibc(), &[package])
}

fn rust_src(rust: &Rust) -> Request {
    Request::new("rust-src", &rust.version, &["rust-src"])
}

impl Target {
    pub fn prepare(
        platform: Platform,
        linker: Linker,
        rust: &Rust,
        environments: &Environments,
        target_dir: &Path,
    ) -> Result<Self> {
        let mut target = Self { triple: rust.host.clone(), ..Self::default() };
        // With rust-src installed, paths into the standard library would name it.
        target.rustflags.push(remap(&rust.source(), &format!("/rustc/{}", rust.commit)));
        match platform.os() {
            Os::Linux => match linker {
                Linker::LockedGlibc => target.use_old_glibc(platform, environments)?,
                Linker::Gcc(gcc) => target.use_gcc(gcc),
                Linker::Machine => target.uses_machine_glibc = true,
            },
            Os::Windows if !cfg!(windows) => {
                target.use_mingw(environments, target_dir)?;
                target.use_windows_std(rust, environments, target_dir)?;
            }
            Os::Windows | Os::Macos => {}
        }
        // No time of linking, and no Visual C++ runtime to install.
        let windows: &[&str] = match target.triple.rsplit_once("-windows-") {
            Some((_, "msvc")) => {
                &["-Clink-arg=/Brepro", "-Clink-arg=/DEBUG:NONE", "-Ctarget-feature=+crt-static"]
            }
            Some(_) => &["-Clink-arg=-Wl,--no-insert-timestamp"],
            None => &[],
        };
        target.rustflags.extend(windows.iter().map(OsString::from));
        Ok(target)
    }

    /// Links against the locked glibc, so that the engine starts on older systems.
    fn use_old_glibc(&mut self, platform: Platform, environments: &Environments) -> Result<()> {
        let fallback = "this machine's glibc, so the engine may not start on older systems";
        let Some(prefix) = environments.install_or_warn(&sysroot(platform), fallback)? else {
            self.uses_machine_glibc = true;
            return Ok(());
        };
        let root = prefix.join(format!("{}-conda-linux-gnu/sysroot", std::env::consts::ARCH));
        let libraries = root.join("usr/lib64");
        // Many gccs look in their own system's folders first, whatever the sysroot.
        let link = [
            flag("--sysroot=", &root),
            flag("-B", &libraries),
            flag("-L", &libraries),
            flag("-L", &root.join("lib64")),
        ];
        self.rustflags.extend(link.iter().map(|arg| flag("-Clink-arg=", arg.as_ref())));
        // The host's libgcc_s refers to the host's glibc, and is not what a user's PC will load.
        self.rustflags.push("-Clink-arg=-Wl,--allow-shlib-undefined".into());
        let quoted = format!("'--sysroot={}'", root.display().to_string().replace('\'', r"'\''"));
        for name in ["CFLAGS", "CXXFLAGS"] {
            self.env.push((self.variable(name), quoted.clone().into()));
        }
        self.env.push(("CC_SHELL_ESCAPED_FLAGS".into(), "1".into()));
        Ok(())
    }

    fn use_gcc(&mut self, gcc: &Gcc) {
        self.rustflags.push(flag("-Clinker=", &gcc.program("gcc")));
        self.rustflags.push(format!("-Clink-arg={}", cross::linker_flags(gcc)).into());
        self.rustflags.extend(gcc.without_rpath().map(|arg| flag("-Clink-arg=", arg.as_ref())));
        self.env.push((self.variable("AR"), gcc.program("ar").into()));
    }

    /// Compiles C and links with MinGW, to build for Windows on another system.
    fn use_mingw(&mut self, environments: &Environments, target_dir: &Path) -> Result<()> {
        let scripts = ToolchainsLayout::find()?;
        self.triple = WINDOWS_GNU.to_owned();
        let prefix = environments.install_or_warn(&mingw(), "this machine's MinGW")?;
        let program = |name: &str| {
            let name = format!("x86_64-w64-mingw32-{name}");
            let found = match &prefix {
                Some(prefix) => Some(prefix.join("bin").join(&name)),
                None => which::which(&name).ok(),
            };
            found.ok_or_else(|| {
                Problem::new(format!("{name} is not installed"))
                    .help("install MinGW, or let fatship reach conda-forge")
            })
        };
        for (variable, name) in [("CC", "gcc"), ("CXX", "g++"), ("AR", "ar")] {
            self.env.push((self.variable(variable), program(name)?.into()));
        }
        self.rustflags.extend([
            flag("-Clinker=", &program("gcc")?),
            flag("-Cdlltool=", &scripts.write_script("dlltool", DLLTOOL)?),
        ]);
        self.env.push(("FATSHIP_DLLTOOL".into(), program("dlltool")?.into()));
        if let Some(prefix) = prefix {
            // The linker orders imports by their libraries' paths, so these must sort the same beside cargo's.
            let libraries = files::link(
                &prefix.join("x86_64-w64-mingw32/sysroot/usr/lib"),
                target_dir.join("mingw-lib"),
            )?;
            self.rustflags.push(flag("-Clink-arg=-L", &libraries));
            self.folders.push((prefix, "/mingw"));
        }
        Ok(())
    }

    /// Has cargo build Rust's library for Windows from the locked source, so that the engine's
    /// bytes do not depend on which targets rustup has installed.
    fn use_windows_std(
        &mut self,
        rust: &Rust,
        environments: &Environments,
        target_dir: &Path,
    ) -> Result<()> {
        let scripts = ToolchainsLayout::find()?;
        let source = match environments.install(&rust_src(rust)) {
            Ok(prefix) => prefix.join("lib/rustlib/src/rust"),
            Err(error)
                if (rust.has_std(WINDOWS_GNU) || rust.source().is_dir())
                    && !environments.locked =>
            {
                warn_unlocked("rustup's library for Windows", &error);
                if rust.has_std(WINDOWS_GNU) {
                    return Ok(());
                }
                rust.source()
            }
            Err(error) => {
                let problem = Problem::new(format!(
                    "Rust's library for Windows is missing: {}",
                    Problems::of(&error)
                ));
                return Err(problem.help(format!("run `rustup target add {WINDOWS_GNU}`")).into());
            }
        };
        // Cargo takes the source from rustc's sysroot, and symbol names hold a hash of its path from there.
        let sysroot = target_dir.join("sysroot");
        let host = format!("lib/rustlib/{}", rust.host);
        files::link(&rust.sysroot.join(&host), sysroot.join(&host))?;
        let linked_source = files::link(&source, sysroot.join("lib/rustlib/src/rust"))?;
        self.folders.push((linked_source, "/rust"));
        self.cargo_args.push("-Zbuild-std=std,panic_unwind,panic_abort");
        let env: [(&str, OsString); 5] = [
            ("RUSTC", scripts.write_script("rustc", RUSTC)?.into()),
            ("FATSHIP_RUSTC", rust.sysroot.join("bin/rustc").into()),
            ("FATSHIP_SYSROOT", sysroot.into()),
            ("RUSTC_BOOTSTRAP", "1".into()),
            // The script is the same for every Rust, so cargo must not remember what it said.
            ("CARGO_CACHE_RUSTC_INFO", "0".into()),
        ];
        self.env.extend(env.map(|(name, value)| (name.to_owned(), value)));
        Ok(())
    }

    /// The name under which the `cc` crate reads a setting for this target alone.
    pub fn variable(&self, name: &str) -> String {
        format!("{name}_{}", self.triple.replace('-', "_"))
    }
}

/// The flag that makes rustc write `name` in place of a folder.
pub fn remap(folder: &Path, name: &str) -> OsString {
    let mut flag = flag("--remap-path-prefix=", folder);
    flag.push(format!("={name}"));
    flag
}
