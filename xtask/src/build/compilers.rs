//! Gets the compilers that packages need, installing them if need be.

use anyhow::Result;
use fatship_gpu::Platform;

use crate::matrix::Matrix;
use crate::plan::{Package, Skipped};
use crate::term::Problems;
use crate::toolchain::host::Host;
use crate::toolchain::install::Environments;
use crate::toolchain::{self, Compilers};

/// Which packages are skipped if their toolchain cannot be had. The last one left never is.
#[derive(Clone, Copy, PartialEq)]
pub enum Skippable {
    /// No package is skipped. Even one that this host cannot build is an error.
    None,
    /// The packages for other platforms of an engine that takes a toolchain, which their own hosts can still build.
    CrossBuilds,
    All,
}

impl Skippable {
    fn covers(self, package: &Package) -> bool {
        match self {
            Self::None => false,
            Self::CrossBuilds => {
                package.engine_takes_toolchain && Platform::host() != Some(package.platform)
            }
            Self::All => true,
        }
    }
}

/// The compilers that were found, and which packages they can build.
pub struct Provided<'a> {
    /// The packages that can be built.
    pub packages: Vec<Package<'a>>,
    /// The host's tools for each package, in the same order.
    pub hosts: Vec<Host>,
    pub compilers: Compilers<'a>,
    pub skipped: Vec<Skipped>,
}

/// Gets each package's compilers. If one cannot be had, its packages are skipped where allowed.
pub fn provide<'a>(
    matrix: &'a Matrix,
    packages: Vec<Package<'a>>,
    environments: &Environments,
    skippable: Skippable,
) -> Result<Provided<'a>> {
    let mut provided =
        Provided { packages, hosts: Vec::new(), compilers: Compilers::new(), skipped: Vec::new() };
    while let Err((error, names)) = provided.get_all(matrix, environments) {
        let mut stopped = provided.packages.iter().filter(|package| names.contains(&package.name));
        let may_skip = stopped.all(|package| skippable.covers(package));
        let leaves_none = names.len() == provided.packages.len();
        if !may_skip || leaves_none {
            return Err(error);
        }
        provided.packages.retain(|package| !names.contains(&package.name));
        let reason = Problems::of(&error).in_one_line();
        for name in names {
            provided.skipped.push(Skipped { name, reason: reason.clone() });
        }
    }
    Ok(provided)
}

impl<'a> Provided<'a> {
    /// Gets the compilers and host tools that are still missing.
    ///
    /// An error comes with the names of the packages that cannot be built because of it.
    fn get_all(
        &mut self,
        matrix: &'a Matrix,
        environments: &Environments,
    ) -> Result<(), (anyhow::Error, Vec<String>)> {
        for need in toolchain::needs(&self.packages) {
            let name = &need.toolchain.name;
            if self.compilers.contains_key(name.as_str()) {
                continue;
            }
            let Some(toolchain) = matrix.toolchain(name) else { continue };
            let compiler = toolchain::resolve(matrix, &need, environments)
                .map_err(|error| (error, self.first_to_skip(name)))?;
            self.compilers.insert(&toolchain.name, compiler);
        }
        for package in &self.packages[self.hosts.len()..] {
            let compiler = package.sdk().and_then(|sdk| self.compilers.get(sdk.name.as_str()));
            let root = package.sdk().and_then(|sdk| toolchain::root(sdk, compiler));
            let version = compiler.map(|compiler| &compiler.version);
            let host = Host::prepare(package, root.as_deref(), version, environments);
            self.hosts.push(host.map_err(|error| (error, vec![package.name.clone()]))?);
        }
        Ok(())
    }

    /// The packages to skip when a toolchain cannot be had.
    ///
    /// Those for Windows are skipped first, since an installed SDK may still serve the rest.
    fn first_to_skip(&self, toolchain: &str) -> Vec<String> {
        let users = self.packages.iter();
        let users = users.filter(|package| package.toolchains().any(|own| own.name == toolchain));
        let (windows, others): (Vec<_>, Vec<_>) =
            users.partition(|package| package.takes_windows_wheels());
        let first = if windows.is_empty() { others } else { windows };
        first.into_iter().map(|package| package.name.clone()).collect()
    }
}
