//! Scripts that stand where build scripts look for compilers, and send each compile through the caches.
//!
//! A Windows host has no shell to run them, so there the compilers are named directly.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cache::ToolchainsLayout;
use crate::matrix::NCCL;
use crate::util::process::shell_words;
use crate::util::{files, own_program};

/// Names the file to which the scripts add the name of each crate that calls them.
///
/// ` --version` follows the name if that was all that it asked.
pub const CALLERS_VARIABLE: &str = "FATSHIP_CALLERS";

const NOTE_CALLER: &str = r#"[ "$*" = --version ] && asked=" --version" || asked=
echo "$CARGO_PKG_NAME$asked" >>"${FATSHIP_CALLERS:-/dev/null}""#;

/// Does to the arguments what hipcc does before it calls clang.
const AS_HIPCC: &str = r#"source= optimize=-O3 archs=$HCC_AMDGPU_TARGET
for arg; do
    shift
    case $arg in
    --genco) set -- "$@" --cuda-device-only -c; continue ;;
    --amdgpu-target=*) arg=--offload-arch=${arg#*=} archs= ;;
    --offload-arch=* | --cuda-gpu-arch=*) archs= ;;
    -O*) optimize= ;;
    -*) ;;
    *.hip | *.cu | *.cpp | *.cc | *.cxx) source=1; set -- "$@" -x hip ;;
    *.o | *.a | *.so) [ "$previous" = -o ] || [ -z "$source" ] || set -- "$@" -x none ;;
    esac
    set -- "$@" "$arg"
    previous=$arg
done
[ -z "$source" ] || set -- $optimize ${archs:+"--offload-arch=$archs"} "$@""#;

/// A folder of scripts and links, named after all that it holds.
#[derive(Default)]
pub struct Wrappers {
    /// Each script's name in `bin`, and its text.
    scripts: Vec<(&'static str, String)>,
    /// Each link's place in the folder, and its target.
    links: Vec<(PathBuf, PathBuf)>,
    /// What the compilers behind it are, so that another compiler gets another folder.
    identity: String,
}

impl Wrappers {
    pub fn of(identity: &str) -> Self {
        Self { identity: identity.to_owned(), ..Self::default() }
    }

    /// Adds a script that runs these lines, and then the launcher with these arguments before its own.
    fn add(&mut self, name: &'static str, lines: &[&str], launched: &[OsString]) -> Result<()> {
        let fatship = shell_words([own_program::path()?])?;
        let command = format!("exec {fatship} launch {} \"$@\"\n", shell_words(launched)?);
        self.scripts.push((name, [&["#!/bin/sh"], lines, &[&command]].concat().join("\n")));
        Ok(())
    }

    pub fn add_host_compiler(&mut self, name: &'static str, program: &Path) -> Result<()> {
        self.add(name, &[], &[program.into()])
    }

    /// Adds `nvcc`, which uses `host` unless its caller names a host compiler.
    pub fn add_nvcc(&mut self, nvcc: &Path, flags: &[OsString], host: Option<&Path>) -> Result<()> {
        let choose_host = match host {
            Some(host) => format!(
                r#"case " $* " in *" -ccbin"* | *" --compiler-bindir"*) ;; *) set -- -ccbin {} "$@" ;; esac"#,
                shell_words([host])?
            ),
            None => String::new(),
        };
        let launched = [&["--nvcc".into(), nvcc.into()], flags].concat();
        self.add("nvcc", &[NOTE_CALLER, &choose_host], &launched)
    }

    /// Adds `hipcc`. The SDK's own knows neither the package's system nor the launcher.
    pub fn add_hipcc(&mut self, clang: &Path, flags: &[OsString]) -> Result<()> {
        self.add("hipcc", &[NOTE_CALLER, AS_HIPCC], &[&[clang.into()], flags].concat())
    }

    /// Makes the folder look like the SDK at `root`, with the scripts in place of its compilers.
    pub fn mirror(&mut self, root: &Path) {
        let target = files::children(&root.join("targets")).pop();
        if let Some(target) = target.filter(|_| !root.join("lib64").is_dir()) {
            self.mirror_conda_cuda(root, &target);
        }
        for path in [files::children(root), files::children(&root.join("bin"))].concat() {
            let Ok(place) = path.strip_prefix(root) else { continue };
            let is_taken = place == Path::new("bin")
                || self.links.iter().any(|(taken, _)| taken.starts_with(place))
                || self.scripts.iter().any(|(name, _)| Path::new("bin").join(name) == place);
            if !is_taken && !files::name_of(place).starts_with('.') {
                self.links.push((place.to_owned(), path.clone()));
            }
        }
    }

    /// conda-forge keeps the toolkit's headers and libraries under `targets`, and has no `lib64`.
    ///
    /// Of its own folders only NCCL's files are taken, since a C++ library lies there too.
    fn mirror_conda_cuda(&mut self, root: &Path, target: &Path) {
        let is_nccl = |path: &PathBuf| files::name_of(path).contains(NCCL);
        for (place, folder) in [("include", "include"), ("lib", "lib"), ("lib64", "lib")] {
            let mut paths = files::children(&target.join(folder));
            paths.extend(files::children(&root.join(folder)).into_iter().filter(is_nccl));
            for path in paths {
                self.links.push((Path::new(place).join(files::name_of(&path)), path));
            }
        }
    }

    /// Writes the folder, and returns it.
    pub fn write(&self) -> Result<PathBuf> {
        let content = format!("{:?}", (&self.scripts, &self.links, &self.identity));
        let folder = ToolchainsLayout::find()?.folder_named_for(content.as_bytes());
        for (name, text) in &self.scripts {
            files::write_script(&folder.join("bin").join(name), text)?;
        }
        for (place, target) in &self.links {
            files::link(target, folder.join(place))?;
        }
        Ok(folder)
    }
}
