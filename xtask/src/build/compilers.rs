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
    /// None is, and nor is a package that this host cannot build.
    None,
    /// A CMake engine's packages for other platforms, which their own hosts can still build.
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

pub struct Provided<'a> {
    /// The packages that can be built.
    pub packages: Vec<Package<'a>>,
    /// One for each of them.
    pub hosts: Vec<Host>,
    pub compilers: Compilers<'a>,
    pub skipped: Vec<Skipped>,
}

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
        if !stopped.all(|package| skippable.covers(package))
            || names.len() == provided.packages.len()
        {
            return Err(error);
        }
        provided.packages.retain(|package| !names.contains(&package.name));
        let reason = Problems::of(&error).in_one_line();
        provided
            .skipped
            .extend(names.into_iter().map(|name| Skipped { name, reason: reason.clone() }));
    }
    Ok(provided)
}

impl<'a> Provided<'a> {
    /// Goes on from where it last failed. The error comes with the packages that it stops.
    fn get_all(
        &mut self,
        matrix: &'a Matrix,
        environments: &Environments,
    ) -> Result<(), (anyhow::Error, Vec<String>)> {
        for need in toolchain::needs(&self.packages) {
            let name = &need.toolchain.name;
            let is_known = self.compilers.contains_key(name.as_str());
            let Some(toolchain) = matrix.toolchain(name).filter(|_| !is_known) else { continue };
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

    /// The packages of a toolchain. Those for Windows go first, since an SDK may serve the rest.
    fn first_to_skip(&self, toolchain: &str) -> Vec<String> {
        let users = self.packages.iter();
        let users = users.filter(|package| package.toolchains().any(|own| own.name == toolchain));
        let (windows, others): (Vec<_>, Vec<_>) =
            users.partition(|package| package.takes_windows_wheels());
        let first = if windows.is_empty() { others } else { windows };
        first.into_iter().map(|package| package.name.clone()).collect()
    }
}
