//! What a Python wheel says about itself, and what it can expect of the place where it is installed.

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform, Version};

use crate::build::vendor_libraries::is_sdk;
use crate::library_name::stem;

/// At most this many bytes of a wheel's metadata, or of one of its Python files, are read.
const MAX_TEXT: u64 = 1 << 20;
/// Stands for the folder that wheels are installed in, which is three below the environment's.
const SITE_PACKAGES: &str = "lib/python/site-packages";

/// The libraries that the manylinux standard promises, beyond those of a clean Linux.
const MANYLINUX: &[&str] = &[
    "libatomic.so.1",
    "libexpat.so.1",
    "libglib-2.0.so.0",
    "libgobject-2.0.so.0",
    "libgthread-2.0.so.0",
    "libICE.so.6",
    "libnsl.so.1",
    "libSM.so.6",
    "libX11.so.6",
    "libXext.so.6",
    "libXrender.so.1",
];
/// The part of the Visual C++ runtime that Python installs. It has no C++ library.
const WITH_PYTHON: &[&str] = &["vcruntime140.dll", "vcruntime140_1.dll"];
/// The words in a project's name that show it to bring a GPU vendor's libraries, or to be made for
/// a PC that has them.
const SDK_WORDS: &[&str] = &[
    "cu",
    "cuda",
    "cupy",
    "dpcpp",
    "intel",
    "jax",
    "mkl",
    "nvidia",
    "rocm",
    "tensorflow",
    "tensorrt",
    "torch",
];
/// The libraries in PyTorch's wheel whose names do not start with `torch`.
const OF_TORCH: &[&str] = &["c10", "caffe2", "gomp", "shm"];

#[derive(Debug, Clone, Default)]
pub struct Wheel {
    /// How many `WHEEL` files were seen. An environment's folder has many, and other packages none.
    count: usize,
    /// Its platform tags, such as `manylinux_2_28_x86_64`.
    tags: Vec<String>,
    /// Its ABI tag, such as `cp312` or `abi3`.
    abi: String,
    name: String,
    /// The projects that it requires, with those of the extras that users install.
    requires: Vec<String>,
    /// Whether its Python code adds folders to Windows' search for DLLs.
    pub adds_dll_folders: bool,
}

impl Wheel {
    /// Takes from a file of the package whatever it says about the wheel.
    pub fn read(&mut self, path: &str, content: Region) {
        let text =
            || String::from_utf8_lossy(&content.head(MAX_TEXT).unwrap_or_default()).into_owned();
        match path.split_once(".dist-info/").filter(|(name, _)| !name.contains('/')) {
            Some((_, "WHEEL")) => {
                self.count += 1;
                let text = text();
                self.tags = headers(&text, "Tag").flat_map(platform_tags).collect();
                self.abi = headers(&text, "Tag").next().map(abi_tag).unwrap_or_default();
            }
            Some((name, "METADATA")) => {
                self.name = project_name(name.split('-').next().unwrap_or_default());
                let text = text();
                let lines = headers(&text, "Requires-Dist").filter(|line| !is_for_developers(line));
                self.requires = lines.map(project_name).collect();
            }
            _ if path.ends_with(".py") && !self.adds_dll_folders => {
                self.adds_dll_folders = text().contains("add_dll_directory");
            }
            _ => {}
        }
    }

    /// Returns the wheel if the package, whose file has this name, is one.
    pub fn finish(mut self, file: &str) -> Option<Self> {
        // Installers go by the tags in the file's name, which a repair may have changed.
        if let Some(name) = file.strip_suffix(".whl").filter(|name| name.split('-').count() >= 5) {
            self.tags = platform_tags(name).collect();
            self.abi = abi_tag(name);
        } else if self.count > 1 {
            self.tags.clear();
            self.abi.clear();
        }
        (self.count > 0).then_some(self)
    }

    pub fn has_tags(&self) -> bool {
        !self.tags.is_empty()
    }

    pub fn note_on_unknown_platform(&self) -> Option<String> {
        let tag =
            self.tags.iter().find(|tag| *tag != "any").filter(|_| self.platform().is_none())?;
        Some(format!(
            "fatship does not know the platform {tag}, so its binaries are hardly checked"
        ))
    }

    pub fn platform(&self) -> Option<Platform> {
        self.tags.iter().find_map(|tag| {
            let is_linux = tag.contains("linux");
            match tag.rsplit('_').next()? {
                "64" if is_linux && tag.ends_with("_x86_64") => Some(Platform::LinuxX86_64),
                "aarch64" if is_linux => Some(Platform::LinuxAarch64),
                "amd64" => Some(Platform::WindowsX86_64),
                "arm64" | "universal2" if tag.starts_with("macosx_") => Some(Platform::MacosArm64),
                _ => None,
            }
        })
    }

    /// The oldest glibc on which an installer takes it.
    pub fn glibc(&self) -> Option<Version> {
        let minor = |tag: &String| match tag.split('_').collect::<Vec<_>>()[..] {
            ["manylinux", "2", minor, ..] => minor.parse().ok(),
            ["manylinux2014", ..] => Some(17),
            ["manylinux2010", ..] => Some(12),
            ["manylinux1", ..] => Some(5),
            _ => None,
        };
        self.tags.iter().filter_map(minor).min().map(|minor| Version::new(&[2, minor]))
    }

    /// The oldest macOS on which an installer takes it. A tag has only the major version.
    pub fn macos(&self) -> Option<Version> {
        const FIRST_FOR_APPLE_SILICON: u32 = 11;
        let major =
            |tag: &String| tag.strip_prefix("macosx_")?.split('_').next()?.parse::<u32>().ok();
        let oldest = self.tags.iter().filter_map(major).min()?;
        Some(Version::new(&[oldest.max(FIRST_FOR_APPLE_SILICON)]))
    }

    pub fn is_for_musl(&self) -> bool {
        self.tags.iter().any(|tag| tag.starts_with("musllinux"))
    }

    /// Whether Python, or the system that the wheel's tag stands for, has this library.
    pub fn can_expect(&self, import: &str, os: Os) -> bool {
        match os {
            Os::Windows => {
                let name = import.to_lowercase();
                self.is_own_python(&name) || WITH_PYTHON.contains(&name.as_str())
            }
            Os::Linux if self.is_for_musl() => {
                import == "libc.so" || import.starts_with("libc.musl-")
            }
            Os::Linux => MANYLINUX.contains(&import),
            Os::Macos => false,
        }
    }

    /// Whether a DLL is the stable interface, or the Python that the wheel's ABI tag names.
    fn is_own_python(&self, dll: &str) -> bool {
        let version = dll.strip_prefix("python").and_then(|rest| rest.strip_suffix(".dll"));
        match (version, self.abi.strip_prefix("cp")) {
            (None, _) => false,
            (Some("3"), _) => true,
            (Some(version), Some(own)) => version == own.trim_end_matches('m'),
            (Some(version), None) => version.starts_with('3') && self.abi != "abi3",
        }
    }

    /// Whether its name, or that of a project it requires, shows where a GPU SDK comes from.
    fn expects_sdk(&self) -> bool {
        let names = self.requires.iter().chain([&self.name]);
        let mut words = names.flat_map(|name| name.split('-'));
        // The version in `cu12` and `cuda12x` starts at the first digit.
        words.any(|word| {
            let name = word.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
            SDK_WORDS.contains(&name)
        })
    }

    /// Whether a project that it requires is likely to have this library.
    ///
    /// `search` are the importer's search folders, as written.
    pub fn may_get_elsewhere(&self, import: &str, search: &[String]) -> bool {
        if is_sdk(import) && self.expects_sdk() {
            return true;
        }
        let library = stem(import);
        let family = library.split(['_', '-']).next().unwrap_or_default();
        let family = if OF_TORCH.contains(&family) { "torch" } else { family };
        self.requires.iter().any(|project| {
            let first_word = project.split('-').next().unwrap_or_default();
            let folder = format!("../{}/", project.replace('-', "_"));
            let leads_there = |path: &String| format!("{path}/").contains(&folder);
            // A project's own parts, such as `x-core` for `x`, install into its folders.
            project.starts_with(&format!("{}-", self.name))
                || first_word == family
                || first_word.strip_prefix("py") == Some(family)
                || search.iter().any(leads_there)
        })
    }
}

/// Where an installer puts a file of a wheel, from the root of the Python environment.
pub fn installed_place(path: &str) -> String {
    match data_path(path) {
        Some(("purelib" | "platlib", rest)) => format!("{SITE_PACKAGES}/{rest}"),
        Some(("scripts", rest)) => format!("bin/{rest}"),
        Some(("data", rest)) => rest.to_owned(),
        _ => format!("{SITE_PACKAGES}/{path}"),
    }
}

/// Whether an installer gives this file of a wheel the execute bit.
pub fn is_script(path: &str) -> bool {
    matches!(data_path(path), Some(("scripts", _)))
}

/// For a file in the wheel's `.data` folder, its category and its path in that.
fn data_path(path: &str) -> Option<(&str, &str)> {
    let (top, rest) = path.split_once('/')?;
    rest.split_once('/').filter(|_| top.ends_with(".data"))
}

/// The values of the headers with this name, which end at the first blank line.
fn headers<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = text.lines().take_while(|line| !line.is_empty());
    lines.filter_map(move |line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
}

/// The platforms at the end of a tag or of a wheel's name.
fn platform_tags(text: &str) -> impl Iterator<Item = String> {
    text.rsplit('-').next().unwrap_or_default().split('.').map(str::to_owned)
}

fn abi_tag(text: &str) -> String {
    text.rsplit('-').nth(1).unwrap_or_default().to_owned()
}

/// Whether a requirement belongs to an extra such as `test` or `docs`.
fn is_for_developers(requirement: &str) -> bool {
    let Some((_, condition)) = requirement.split_once("extra") else { return false };
    ["bench", "dev", "doc", "lint", "test"].iter().any(|word| condition.contains(word))
}

/// The name that a requirement starts with, in lower case and with dashes between its words.
fn project_name(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || "-_.".contains(*c);
    let name: String = requirement.chars().take_while(is_in_name).collect();
    name.to_lowercase().replace(['_', '.'], "-")
}
