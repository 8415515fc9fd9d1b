//! Measures the oldest system that a package's files load on, and holds it against the claims.

use fatship_gpu::Version;

use super::claims::Claims;
use super::finding::{Declaration, Finding, FindingKind};
use super::loader::Loader;
use super::results::Results;
use super::symbol_versions::{SystemPart, first_release};
use crate::build::binary::Binary;
use crate::build::package_file::PackageFile;
use crate::{Cpu, Floors};

/// The kernel of RHEL 8, which is the oldest that current GPU drivers support.
const OLDEST_KERNEL: [u32; 2] = [4, 18];

/// The newest glibc, libstdc++ and CPU that any binary needs. Reports each that needs too much.
pub fn check(
    binaries: &[(&PackageFile, &Binary)],
    loader: &Loader,
    claims: &Claims,
    results: &mut Results,
) -> Floors {
    let mut measured = Floors::default();
    for &(item, binary) in binaries {
        // What a bundled library defines is no need of the system.
        let needed = binary.needed_versions.iter().filter(|version| !version.is_weak);
        let of_system: Vec<&str> = needed
            .filter(|version| loader.library(item, &version.library).is_none())
            .map(|version| version.name.as_str())
            .collect();
        // The loader takes a library from there only on a CPU that has the folder's level.
        let cpu = binary.cpu.filter(|_| !item.path.contains("glibc-hwcaps/"));
        let mut file = FileCheck { item, claims, floors: &claims.policy.floors, results };
        measured.raise(Floors {
            glibc: file.glibc(&of_system),
            glibcxx: file.glibcxx(&of_system),
            cpu: file.cpu(cpu),
        });
        file.private_glibc(&of_system);
        file.kernel(binary.min_kernel.as_ref());
    }
    measured
}

/// Holds one file against the floors. Each method returns what the file needs.
struct FileCheck<'a> {
    item: &'a PackageFile,
    claims: &'a Claims,
    floors: &'a Floors,
    results: &'a mut Results,
}

impl FileCheck<'_> {
    fn glibc(&mut self, versions: &[&str]) -> Option<Version> {
        let (need, name) = newest(versions, SystemPart::Glibc)?;
        if let Some(floor) = self.floors.glibc.as_ref().filter(|floor| need > **floor) {
            let name = spelled(name, "GLIBC", &need);
            self.report(
                format!("needs {name}, above the floor of {floor}"),
                self.fix("build it on an older system", &format!("glibc: \"{need}\"")),
                Declaration::Glibc(need.clone()),
            );
        }
        Some(need)
    }

    fn glibcxx(&mut self, versions: &[&str]) -> Option<Version> {
        let (need, name) = newest(versions, SystemPart::Gcc)?;
        if let Some(floor) = self.floors.glibcxx_or_implied().filter(|floor| need > *floor) {
            let library = if name.starts_with("GCC_") { "libgcc_s.so.1" } else { "libstdc++.so.6" };
            let name = spelled(name, "GLIBCXX", &need);
            let change = if self.claims.is_foreign {
                format!("build it on an older system, or ship {library}")
            } else {
                format!("build it on an older system, add {library} to `libraries`")
            };
            self.report(
                format!("needs {name}, above the floor of {floor}"),
                self.fix(&change, &format!("glibcxx: \"{need}\"")),
                Declaration::Glibcxx(need.clone()),
            );
        }
        Some(need)
    }

    fn cpu(&mut self, need: Option<Cpu>) -> Option<Cpu> {
        let need = need?;
        let floor = self.floors.cpu.unwrap_or(Cpu::V1);
        if need > floor {
            self.report(
                format!("needs an {need} CPU, above the floor of {floor}"),
                self.fix("compile it for the older CPU", &format!("cpu: {need}")),
                Declaration::Cpu(need),
            );
        }
        Some(need)
    }

    fn private_glibc(&mut self, versions: &[&str]) {
        if versions.contains(&"GLIBC_PRIVATE") {
            self.results.report(
                FindingKind::UnresolvedImport,
                &self.item.path,
                "needs GLIBC_PRIVATE, so it works only with the very glibc that it was built with",
                "leave glibc's own libraries out of the package, and use none of its private symbols",
            );
        }
    }

    fn kernel(&mut self, need: Option<&Version>) {
        let is_checked =
            self.floors.glibc.as_ref().is_some_and(|floor| *floor < Version::new(&[2, 36]));
        if let Some(need) = need.filter(|need| is_checked && **need > Version::new(&OLDEST_KERNEL))
        {
            self.results.report(
                FindingKind::Floor,
                &self.item.path,
                format!("is marked as needing Linux {need}, and glibc before 2.36 refuses it on an older kernel"),
                "link it against the glibc of an older system",
            );
        }
    }

    /// `change` says how to need less, and `floor` is the matrix's key and value that allow the need.
    fn fix(&self, change: &str, floor: &str) -> String {
        if self.claims.is_foreign {
            return change.to_owned();
        }
        format!("{change}, or declare `floors: {{ {floor} }}`")
    }

    fn report(&mut self, problem: String, fix: String, declaration: Declaration) {
        let finding = Finding::new(FindingKind::Floor, &self.item.path, problem, fix);
        self.results.findings.push(finding.resolved_by(declaration));
    }
}

/// The newest release of this part that the versions need, and the version that needs it.
fn newest<'a>(versions: &[&'a str], part: SystemPart) -> Option<(Version, &'a str)> {
    versions.iter().filter_map(|name| Some((first_release(name, part)?, *name))).max()
}

/// A version's name, with the release that it came with if the name does not show that.
fn spelled(name: &str, prefix: &str, release: &Version) -> String {
    let usual = format!("{prefix}_{release}");
    if name == usual { usual } else { format!("{usual} for its {name}") }
}
