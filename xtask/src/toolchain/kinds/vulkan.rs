//! Vulkan's SDK: glslc, the headers and the loader.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatship_gpu::{Platform, Version};
use object::Object;

use super::interface::{Kind, Probed};
use crate::cache::ToolchainsLayout;
use crate::matrix::{Toolchain, ToolchainKind};
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::host::gcc::Gcc;
use crate::toolchain::host::is_distribution;
use crate::toolchain::install::{COMPLETE, Request};
use crate::toolchain::programs::{executable, first_in, folders_in_variables, programs};
use crate::util::files;
use crate::util::process::Tool;

const CORE_HEADER: &str = "include/vulkan/vulkan_core.h";
const LOADER: &str = "lib/libvulkan.so.1";

/// What belongs to the SDK, in a folder that holds much else.
const PARTS: [&str; 11] = [
    "bin/glslang",
    "bin/glslangValidator",
    "bin/glslc",
    "bin/spirv-opt",
    "bin/spirv-val",
    "include/spirv",
    "include/vk_video",
    "include/vulkan",
    "share/cmake/SPIRV-Headers",
    "share/cmake/VulkanHeaders",
    "share/vulkan/registry",
];

/// The loader's exports for Linux's window systems have one of these in their names.
const OF_LINUX: [&str; 4] = ["DirectFB", "Wayland", "Xcb", "Xlib"];
const OF_WINDOWS: [&str; 2] =
    ["vkCreateWin32SurfaceKHR", "vkGetPhysicalDeviceWin32PresentationSupportKHR"];

pub struct Vulkan;

impl Kind for Vulkan {
    fn request(&self, toolchain: &Toolchain, _host: Option<Platform>) -> Option<Request> {
        let mut request = match &toolchain.version {
            Some(version) => Request::new("vulkan", version, &["shaderc"]),
            None => Request {
                name: "vulkan".into(),
                specs: vec!["shaderc".into()],
                ..Request::default()
            },
        };
        request.specs.extend(["libvulkan-headers", "libvulkan-loader"].map(String::from));
        Some(request)
    }

    fn cmake_request(&self, _toolchain: &Toolchain) -> Option<Request> {
        Some(spirv_headers())
    }

    fn on_path(&self, dir: &Path) -> Vec<PathBuf> {
        programs(dir, "glslc")
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        folders_in_variables(&["VULKAN_SDK"])
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        first_in(root, &["bin", "Library/bin", "x86_64/bin", ""], "glslc")
    }

    fn why_not_an_install(&self) -> &'static str {
        "there is no glslc in it"
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        let banner = probed.banner()?;
        let Some(rest) = banner.strip_prefix("shaderc ") else { return Ok(None) };
        let version = Version::leading(rest.trim_start_matches('v'));
        let version = version.context("its --version has no number")?;

        let real = dunce::canonicalize(probed.program)?;
        let install = real.ancestors().nth(2).context("it is in no SDK")?;
        let header = install.join(CORE_HEADER);
        ensure!(header.is_file(), "its SDK has no {}", header.display());
        let driver = Glslc { sdk: sdk_in(install, None)?, install: install.to_owned() };
        let mut glslc =
            Compiler::new(ToolchainKind::Vulkan, driver, probed.program, version, banner);
        // glslc may be a small program in front of these.
        let libraries = ["lib/libshaderc.so", "lib/libglslang.so", "lib/libSPIRV-Tools-opt.so"];
        glslc
            .parts
            .extend(libraries.iter().map(|name| install.join(name)).filter(|part| part.is_file()));
        glslc.parts.push(header);
        Ok(Some(glslc))
    }
}

/// Beside glslc, these would hold its optimiser to their own version, which may be too old for it.
fn spirv_headers() -> Request {
    let name = "spirv-headers".to_owned();
    Request { specs: vec![name.clone()], name, ..Request::default() }
}

/// A folder with the SDK alone. An environment or a distribution also has C and C++ libraries, which
/// must not take the place of those that a package is built for.
///
/// `more` is a second install with parts of it.
fn sdk_in(install: &Path, more: Option<&Path>) -> Result<PathBuf> {
    if cfg!(windows) || !(is_distribution(install) || install.join(COMPLETE).exists()) {
        return Ok(install.to_owned());
    }
    let name = format!("the Vulkan SDK in {install:?} and {more:?}");
    let sdk = ToolchainsLayout::find()?.folder_named_for(name.as_bytes());
    for part in PARTS {
        let mut places = more.into_iter().chain([install]).map(|dir| dir.join(part));
        if let Some(place) = places.find(|place| place.exists()) {
            files::link(&place, sdk.join(part))?;
        }
    }
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let loaders = [&multiarch, "lib64", "lib"].map(|dir| install.join(dir).join("libvulkan.so.1"));
    let loader = loaders.iter().find(|file| file.is_file());
    let loader = loader.context("its SDK has no libvulkan.so.1")?;
    for name in [LOADER, "lib/libvulkan.so"] {
        files::link(loader, sdk.join(name))?;
    }
    Ok(sdk)
}

/// The SDK's loader, with which an engine can start on a PC that has none.
pub fn loader(sdk: &Path) -> Option<PathBuf> {
    Some(sdk.join(LOADER)).filter(|file| file.is_file())
}

/// Makes a folder with an import library for Windows' loader, which exports what Linux's does.
fn import_library(sdk: &Path, gcc: &Gcc) -> Result<PathBuf> {
    let loader = fs_err::read(sdk.join(LOADER))?;
    let mut names: Vec<&str> = OF_WINDOWS.to_vec();
    let loader = object::File::parse(loader.as_slice())?;
    for symbol in loader.dynamic_symbols() {
        let name = object::ObjectSymbol::name(&symbol)?;
        if name.starts_with("vk") && !OF_LINUX.iter().any(|system| name.contains(system)) {
            names.push(name);
        }
    }
    names.sort_unstable();
    let definition = format!("LIBRARY vulkan-1.dll\nEXPORTS\n{}\n", names.join("\n"));

    let key = format!("{definition}{} {}", gcc.name(), sdk.display());
    let folder = ToolchainsLayout::find()?.folder_named_for(key.as_bytes());
    let _guard = files::lock(&folder.join("lock"), "Vulkan's import library")?;
    let library = folder.join("Lib/libvulkan-1.a");
    if !library.is_file() {
        files::write(&folder.join("vulkan-1.def"), definition.as_bytes())?;
        // dlltool names symbols after its output, so that path must be the same on every machine.
        let dlltool = Tool::new(gcc.program("dlltool")).dir(&folder);
        dlltool.args(["--input-def", "vulkan-1.def", "--output-lib", "libvulkan-1.a"]).read()?;
        // Build scripts know the folders of Windows' SDK by these names.
        for (part, name) in [("bin", "Bin"), ("include", "Include"), ("share", "share")] {
            files::link(&sdk.join(part), folder.join(name))?;
        }
        files::link(&sdk.join("include"), folder.join("include"))?;
        fs_err::create_dir_all(folder.join("Lib"))?;
        fs_err::rename(folder.join("libvulkan-1.a"), &library)?;
    }
    Ok(folder)
}

struct Glslc {
    /// The folder that it is installed in, and the one that has the SDK alone.
    install: PathBuf,
    sdk: PathBuf,
}

impl Driver for Glslc {
    fn name(&self) -> &'static str {
        "glslc"
    }

    /// Shaders are no language to CMake. A project finds glslc and runs it itself.
    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup> {
        let is_locked = self.install.ancestors().take(2).any(|dir| dir.join(COMPLETE).exists());
        let headers =
            is_locked.then(|| target.environments.install(&spirv_headers())).transpose()?;
        let sdk = sdk_in(&self.install, headers.as_deref())?;
        let bin = sdk.join("bin");
        let (sdk, library) = match target.gcc.filter(|gcc| gcc.is_for_windows()) {
            Some(gcc) => (import_library(&sdk, gcc)?, "Lib/libvulkan-1.a"),
            None if cfg!(windows) => (sdk, "lib/vulkan-1.lib"),
            None => (sdk, "lib/libvulkan.so"),
        };
        let found = [
            ("Vulkan_GLSLC_EXECUTABLE", compiler.program.clone()),
            ("Vulkan_GLSLANG_VALIDATOR_EXECUTABLE", bin.join(executable("glslangValidator"))),
            ("Vulkan_INCLUDE_DIR", sdk.join("include")),
            ("Vulkan_LIBRARY", sdk.join(library)),
        ];
        let mut defines: Vec<_> = found.into_iter().filter(|(_, path)| path.exists()).collect();
        let mut prefixes = sdk.clone().into_os_string();
        // Windows has no links, so there the headers stay in their own folder.
        if let Some(headers) = headers.filter(|_| cfg!(windows)) {
            prefixes.push(";");
            prefixes.push(headers.join("Library"));
        }
        defines.push(("CMAKE_PREFIX_PATH", prefixes.into()));
        Ok(CmakeSetup {
            program: compiler.program.clone(),
            defines,
            env: vec![("VULKAN_SDK", sdk.into())],
            path: vec![bin],
            ..CmakeSetup::default()
        })
    }

    fn root(&self, _compiler: &Compiler) -> Option<PathBuf> {
        Some(self.sdk.clone())
    }
}
