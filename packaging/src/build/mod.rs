//! Makes packages: bundles their files, and stages, audits and archives them.

mod arch_data;
mod archive;
mod audit;
mod binary;
mod bundle;
mod cpu;
mod deflate;
mod libraries;
mod licenses;
mod native;
mod package_file;
mod paths;
mod sbom;
mod sdk;
mod stage;
mod system_libraries;
mod vendor_libraries;

pub use arch_data::{devices, is_part_of};
pub use archive::{write_archive, write_zip};
pub use audit::{Audit, Claims, Declaration, Finding, FindingKind, Repeated, audit};
pub use bundle::Bundle;
pub use cpu::{CpuLevels, CpuNeed};
pub use licenses::licenses_in;
pub use native::{COMPILE_COMMANDS, check_compile_commands, is_native_flag, read_compile_commands};
pub use sbom::Dependency;
pub use sdk::{find_library, lacks_data};
pub use stage::{Role, Stage};
pub use vendor_libraries::is_sdk;

/// The former name of [`Dependency`].
#[deprecated(note = "renamed to `Dependency`")]
pub type Ingredient = Dependency;

/// The former name of [`FindingKind`].
#[deprecated(note = "renamed to `FindingKind`")]
pub type Kind = FindingKind;
