//! CMake and Ninja: this machine's if they will do, else the locked ones.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::Version;

use crate::cache::ToolchainsLayout;
use crate::matrix::Matrix;
use crate::term::{Problem, Problems};
use crate::toolchain::install::{Environments, Request};
use crate::toolchain::kinds;
use crate::util::files;
use crate::util::process::Tool;

/// The first CMake with the HIP language, and the first Ninja with `-t cleandead`.
pub const OLDEST_CMAKE: [u32; 2] = [3, 21];
const OLDEST_NINJA: [u32; 2] = [1, 10];
const LOCKED_CMAKE: u32 = 4;

pub struct Tools {
    pub cmake: PathBuf,
    pub ninja: PathBuf,
    pub version: Version,
}

/// These tools, and what the matrix's locked compilers need for a native build.
pub fn requests(matrix: &Matrix) -> Vec<Request> {
    let mut requests = vec![request()];
    for toolchain in matrix.toolchains.iter().filter(|toolchain| toolchain.path.is_none()) {
        requests.extend(kinds::of(toolchain.kind).cmake_request(toolchain));
    }
    requests
}

fn request() -> Request {
    let mut request = Request::new("cmake", &Version::new(&[LOCKED_CMAKE]), &["cmake"]);
    request.specs.push("ninja".into());
    request
}

impl Tools {
    pub fn find(environments: &Environments, at_least: Option<Version>) -> Result<Self> {
        let at_least = at_least.unwrap_or_else(|| Version::new(&OLDEST_CMAKE));
        let own = if environments.locked {
            Err(anyhow::anyhow!("--locked allows only the locked build"))
        } else {
            Self::examine(|name| which::which(name).ok(), &at_least)
        };
        let own_error = match own {
            Ok(tools) => return Ok(tools),
            Err(error) => Problems::of(&error),
        };
        let locked_error = match Self::install_locked(environments, &at_least) {
            Ok(tools) => return Ok(tools),
            Err(error) => Problems::of(&error),
        };
        let problem = Problem::new(format!("found no CMake {at_least} or newer with Ninja"))
            .output(format!("this machine's: {own_error}\nthe locked build: {locked_error}"))
            .help("put both on PATH, or run `fatship lock --update` and build once online");
        Err(problem.into())
    }

    /// A folder with Ninja alone, unless it is on `PATH`. A project's own calls of CMake look there.
    pub fn folder_for_path(&self) -> Result<Option<PathBuf>> {
        if which::which("ninja").is_ok_and(|found| found == self.ninja) {
            return Ok(None);
        }
        let key = self.ninja.as_os_str().as_encoded_bytes();
        let link = ToolchainsLayout::find()?.folder_named_for(key).join("ninja");
        Ok(Some(files::link(&self.ninja, link)?.with_file_name("")))
    }

    fn install_locked(environments: &Environments, at_least: &Version) -> Result<Self> {
        let prefix = environments.install(&request())?;
        Self::examine(|name| find_in(&prefix, name), at_least)
    }

    /// Looks for both programs with `find`, and checks that they are new enough.
    fn examine(find: impl Fn(&str) -> Option<PathBuf>, at_least: &Version) -> Result<Self> {
        let fitting = |name: &str, oldest: &Version| {
            let program = find(name).with_context(|| format!("there is no {name}"))?;
            let version = version_of(&program)?;
            anyhow::ensure!(version >= *oldest, "{name} {version} is older than {oldest}");
            Ok((program, version))
        };
        let (cmake, version) = fitting("cmake", at_least.max(&Version::new(&OLDEST_CMAKE)))?;
        let (ninja, _) = fitting("ninja", &Version::new(&OLDEST_NINJA))?;
        Ok(Self { cmake, ninja, version })
    }
}

/// A program of a locked install.
pub fn find_in(prefix: &Path, name: &str) -> Option<PathBuf> {
    let dirs = std::env::join_paths([prefix.join("bin"), prefix.join("Library/bin")]).ok()?;
    which::which_in(name, Some(dirs), prefix).ok()
}

pub fn version_of(program: &Path) -> Result<Version> {
    let banner = Tool::new(program).arg("--version").read()?;
    let version = banner.split_whitespace().find_map(Version::leading);
    version.with_context(|| format!("{} names no version", program.display()))
}
