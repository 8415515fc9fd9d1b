//! A package's `manifest.json`, which describes it and has the hash of every other file in it.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Backend, Catalog, DeclaredArch, Image, Platform, Version};
use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Floors, OptionalLibrary, Policy, Result, member};

/// A package's description. Readers ignore members that they do not know.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of this format.
    pub schema: u32,
    /// The package's name, which is `<platform>-<backend>-<variant>`.
    pub name: String,
    /// The product that it contains.
    pub product: Product,
    /// Where it runs.
    pub platform: Platform,
    /// The API that it computes with.
    pub backend: Backend,
    /// The variant, or the archs that were asked for.
    pub variant: String,
    /// The archs of `images`.
    pub archs: Vec<Arch>,
    /// The device code that was read back from its files, with the highest floor of each arch.
    pub images: Vec<Image>,
    /// The archs that its matrix declares, because the built-in catalog lacks them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declared_archs: Vec<DeclaredArch>,
    /// The oldest system that it runs on: glibc and libstdc++ as measured, the CPU as declared.
    #[serde(default)]
    pub floors: Floors,
    /// The oldest macOS that it runs on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_macos: Option<Version>,
    /// What its maintainer declared. The audit checks the package against this.
    #[serde(default)]
    pub policy: Policy,
    /// The libraries in it that lack code or data for one of its archs, as `policy` allows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<OptionalLibrary>,
    /// The macros that the engine was built with.
    #[serde(default)]
    pub defines: Vec<String>,
    /// The program, if it has one.
    pub engine: Option<Engine>,
    /// The folders of a Windows package that must be on `PATH` for its programs to start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub library_path: Vec<String>,
    /// Every component, including those that are off.
    #[serde(default)]
    pub components: Vec<Component>,
    /// The compilers of its device code.
    #[serde(default)]
    pub toolchains: Vec<Compiler>,
    /// The experimental archs, each with the number of passing reports that would promote it.
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub experimental: std::collections::BTreeMap<String, u32>,
    /// The git commit that it was built from.
    pub commit: Option<String>,
    /// The commit of the engine's source, if that was fetched from another repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_commit: Option<String>,
    /// Whether tracked files differed from that commit.
    #[serde(default)]
    pub dirty: bool,
    /// The GitHub repository that takes card owners' reports, as `OWNER/REPO`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// Every file but the manifest, in order of path.
    pub files: Vec<File>,
}

/// A product's name and version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
}

/// A package's program.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Engine {
    /// Its place in the package.
    pub path: String,
    /// How it is tested.
    #[serde(default)]
    pub smoke: Smoke,
    /// The program that the smoke test runs, if it is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub smoke_program: Option<String>,
    /// How it is timed, if not by fatship's `--bench --json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<crate::smoke::Bench>,
    /// The variable from which it takes the number of the Vulkan device to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vulkan_device: Option<String>,
    /// The variables that it gets on a software Vulkan device.
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub vulkan_software_env: std::collections::BTreeMap<String, String>,
}

impl Engine {
    /// A program, and how it is tested.
    pub fn new(path: String, smoke: Smoke) -> Self {
        Self {
            smoke_program: None,
            path,
            smoke,
            bench: None,
            vulkan_device: None,
            vulkan_software_env: Default::default(),
        }
    }
}

/// How an engine is tested.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Smoke {
    /// The engine is run with fatship's `--selftest --json`.
    #[default]
    Selftest,
    /// The engine is run with commands of its own.
    Command {
        /// A command that works on any PC.
        start: Run,
        /// A command that shows that the engine computes on the GPU.
        gpu: Option<Run>,
    },
    /// The engine has no test, or has a kind of test that is newer than this program.
    #[serde(other)]
    None,
}

/// A run of the engine that must end with status 0 and print some text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Its arguments.
    pub args: Vec<String>,
    /// Each of these must be in its output. On a GPU, `{arch}` stands for the card's arch or name.
    pub expect: Vec<String>,
}

impl Run {
    /// What stands for the device's name in the `expect` of a Vulkan package.
    pub const DEVICE: &str = "{device}";

    /// Whether it expects the name of a Vulkan device.
    pub fn names_device(&self) -> bool {
        self.expect.iter().any(|text| text.contains(Self::DEVICE))
    }
}

/// A group of kernels, and the archs that it was and was not built for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    /// Its name in the matrix.
    pub name: String,
    /// Whether the engine cannot do without it.
    pub required: bool,
    /// The component that serves the dropped archs.
    pub fallback: Option<String>,
    /// The archs that it has code for.
    pub archs: Vec<Arch>,
    /// The package's other archs.
    pub dropped: Vec<Dropped>,
    /// Its fatbins, one for each source.
    pub fatbins: Vec<Fatbin>,
}

/// An arch that a component is not built for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    /// The arch.
    pub arch: Arch,
    /// The reason.
    pub reason: String,
}

/// A file of device code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fatbin {
    /// Its place in the package.
    pub path: String,
    /// What it holds.
    pub images: Vec<Image>,
}

/// The compiler that was used for one of the matrix's toolchains.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// The toolchain's name.
    pub name: String,
    /// The toolchain's kind, such as `rocm`, `cuda` or `vulkan`.
    pub kind: String,
    /// The compiler's name and exact version.
    pub compiler: String,
}

/// A file in a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// Its place, with `/` between the parts.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its hash.
    pub sha256: Digest,
    /// Whether it is unpacked as a program.
    pub executable: bool,
}

impl Manifest {
    /// Its name in the archive.
    pub const PATH: &str = "manifest.json";
    /// The version of the format that this crate writes, and the newest that it reads.
    pub const SCHEMA: u32 = 1;

    /// The manifest of an empty package.
    pub fn new(product: Product, platform: Platform, backend: Backend, variant: &str) -> Self {
        Self {
            schema: Self::SCHEMA,
            name: Self::package_name(platform, backend, variant),
            product,
            platform,
            backend,
            variant: variant.to_owned(),
            archs: Vec::new(),
            images: Vec::new(),
            declared_archs: Vec::new(),
            floors: Floors::default(),
            min_macos: None,
            policy: Policy::default(),
            gaps: Vec::new(),
            defines: Vec::new(),
            engine: None,
            library_path: Vec::new(),
            components: Vec::new(),
            toolchains: Vec::new(),
            experimental: Default::default(),
            commit: None,
            source_commit: None,
            dirty: false,
            repository: None,
            files: Vec::new(),
        }
    }

    /// Reads the manifest of a package that is unpacked in `dir`. It checks no file's hash.
    pub fn read(dir: &Path) -> Result<Self> {
        let not_a_package = || Error::NotUnpacked { dir: dir.to_owned() };
        let file = dir.join(Self::PATH);
        if !file.is_file() {
            return Err(not_a_package());
        }
        let manifest =
            Self::recognise(fs_err::File::open(file)?, dir)?.ok_or_else(not_a_package)?;
        let fatbins = manifest.components.iter().flat_map(|component| &component.fatbins);
        member::check_all(fatbins.map(|fatbin| fatbin.path.as_str()))?;
        Ok(manifest)
    }

    /// The built-in catalog, with the archs that the package declares.
    pub fn catalog(&self) -> Cow<'static, Catalog> {
        Catalog::builtin().with_declared(&self.declared_archs)
    }

    /// The fatbin of a component's source, by the source's name without its extension.
    pub fn fatbin(&self, component: &str, source: &str) -> Option<&Fatbin> {
        let fatbins = &self.components.iter().find(|known| known.name == component)?.fatbins;
        fatbins.iter().find(|fatbin| Path::new(&fatbin.path).file_stem() == Some(source.as_ref()))
    }

    /// The folders of [`Self::library_path`] for the package that is unpacked in `dir`.
    pub fn library_folders(&self, dir: &Path) -> Vec<PathBuf> {
        let within = self.library_path.iter().filter(|folder| member::problem(folder).is_none());
        within.map(|folder| dir.join(PathBuf::from_iter(folder.split('/')))).collect()
    }

    /// The largest manifest that is read, in bytes.
    pub(crate) const LIMIT: u64 = 32 << 20;

    /// Reads the `manifest.json` of `archive`; `None` if it is another tool's file of that name.
    pub(crate) fn recognise(content: impl Read, archive: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
            #[expect(dead_code, reason = "its presence tells our manifest from others")]
            backend: serde::de::IgnoredAny,
        }
        let damaged = |why: &dyn std::fmt::Display| Error::Damaged {
            archive: archive.to_owned(),
            problem: format!("its manifest cannot be read ({why})"),
        };
        let bytes =
            crate::text::at_most(content, Self::LIMIT, "it").map_err(|error| damaged(&error))?;
        match serde_json::from_slice(&bytes) {
            Err(_) => Ok(None),
            Ok(Header { schema, .. }) if schema > Self::SCHEMA => {
                Err(Error::TooNew { archive: archive.to_owned(), schema })
            }
            Ok(_) => serde_json::from_slice(&bytes).map_err(|error| damaged(&error)),
        }
    }

    /// What a variant's package for a platform is called.
    pub fn package_name(platform: Platform, backend: Backend, variant: &str) -> String {
        format!("{platform}-{backend}-{variant}")
    }

    /// What its archive is called.
    pub fn archive_name(&self) -> String {
        format!("{}-{}-{}.zip", self.product.name, self.product.version, self.name)
    }
}
