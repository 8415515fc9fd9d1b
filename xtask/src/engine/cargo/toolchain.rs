//! Gives a package's archs and compilers to its build scripts, wherever such scripts look for them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Backend, Vendor, arch_lists, join};

use super::cmake_file;
use super::inputs::{COMPILER, Inputs};
use super::target::Target;
use super::wrappers::Wrappers;
use crate::compile::Context;
use crate::engine::native::invocation::{IGNORED, Invocation};
use crate::engine::native::tools::Tools;
use crate::matrix::{Toolchain, ToolchainKind};
use crate::plan::Package;
use crate::toolchain::host::gcc::Gcc;
use crate::toolchain::{self, host};

/// The version of the variables that `fatship-build` reads.
const PLAN_VERSION: &str = "1";
/// What stands between the items of a list of flags, as in cargo's own variables.
const SEPARATOR: &str = "\x1f";
/// The only variable for NVIDIA's archs that takes one value, and not a list.
pub const COMPUTE_CAP: &str = "CUDA_COMPUTE_CAP";

/// A GPU compiler as build scripts get it.
pub struct GpuCompiler {
    pub program: PathBuf,
    /// The flags that `program` does not add itself.
    flags: Vec<OsString>,
    /// The root of its SDK, if it has one.
    pub sdk: Option<PathBuf>,
}

/// One package's native tools.
pub struct Native<'a> {
    pub context: &'a Context<'a>,
    pub package: &'a Package<'a>,
    pub target: &'a Target,
    pub gcc: Option<&'a Gcc>,
    /// What a CMake engine would get.
    pub invocation: Invocation,
    /// CMake and Ninja, if a build script uses them.
    pub tools: Option<Tools>,
}

impl Native<'_> {
    /// Adds every variable, and returns the package's own GPU compiler.
    pub fn add_to(mut self, inputs: &mut Inputs) -> Result<Option<GpuCompiler>> {
        for name in IGNORED {
            inputs.remove(name);
        }
        self.add_host_compilers(inputs)?;
        self.add_archs(inputs);
        self.add_components(inputs)?;
        let own = match self.package.toolchain {
            Some(toolchain) => Some(self.add_compiler(toolchain, inputs)?),
            None => None,
        };
        self.add_cmake(inputs)?;
        inputs.facts.append(&mut self.invocation.identity);
        Ok(own)
    }

    fn add_host_compilers(&self, inputs: &mut Inputs) -> Result<()> {
        for (name, value) in &self.invocation.env {
            match name.to_string_lossy().as_ref() {
                // These are for the target alone. C++'s may hold flags for the GPU's compiler.
                "CFLAGS" => {
                    inputs.set_tool(self.target.variable("CFLAGS"), value);
                    inputs.set_tool(self.target.variable("CXXFLAGS"), value);
                }
                "CXXFLAGS" => {}
                // MSVC's folders.
                path if path.eq_ignore_ascii_case("PATH") => {
                    inputs.path.extend(std::env::split_paths(value));
                }
                name => inputs.set(name, value),
            }
        }
        inputs.set_tool("CC_SHELL_ESCAPED_FLAGS", "1");
        if cfg!(windows) {
            return Ok(());
        }

        let mut wrappers = Wrappers::default();
        let mut named = Vec::new();
        for (variable, of_gcc, of_machine) in [("CC", "gcc", "cc"), ("CXX", "g++", "c++")] {
            let (name, program) = match self.gcc {
                Some(gcc) => (of_gcc, gcc.program(of_gcc)),
                None if std::env::var_os(variable).is_some() => continue,
                None => (of_machine, of_machine.into()),
            };
            wrappers.add_host_compiler(name, &program)?;
            named.push((variable, name));
        }
        let bin = wrappers.write()?.join("bin");
        for (variable, name) in named {
            inputs.set_tool(self.target.variable(variable), bin.join(name));
        }
        if self.gcc.is_some_and(Gcc::is_native) {
            inputs.path.push(bin);
        }
        Ok(())
    }

    fn add_archs(&self, inputs: &mut Inputs) {
        let Package { archs, backend, .. } = self.package;
        inputs.set_in_family("FATSHIP_PLAN", PLAN_VERSION);
        inputs.set_in_family("FATSHIP_BACKEND", backend.name());
        inputs.set_in_family("FATSHIP_ARCHS", arch_lists::names(archs));

        let list = arch_lists::cmake(archs);
        let torch = arch_lists::torch(archs);
        let mut amd = vec![
            ("HCC_AMDGPU_TARGET", arch_lists::names(archs)),
            ("PYTORCH_ROCM_ARCH", torch.clone()),
        ];
        amd.extend(arch_lists::HIP_VARIABLES.map(|name| (name, list.clone())));
        let mut nvidia = vec![("CUDAARCHS", list.clone()), ("TORCH_CUDA_ARCH_LIST", torch)];
        nvidia.extend(arch_lists::CUDA_VARIABLES.map(|name| (name, list.clone())));
        inputs.remove(COMPUTE_CAP);
        if let [only] = arch_lists::compute_caps(archs).as_slice() {
            nvidia.push((COMPUTE_CAP, only.clone()));
        }
        for (vendor, variables) in [(Vendor::Amd, amd), (Vendor::Nvidia, nvidia)] {
            for (name, value) in variables {
                if backend.vendor() == Some(vendor) {
                    inputs.set(name, value);
                } else {
                    inputs.remove(name);
                }
            }
        }
    }

    fn add_components(&self, inputs: &mut Inputs) -> Result<()> {
        let all = &self.context.matrix.components;
        inputs.set_in_family(
            "FATSHIP_COMPONENTS",
            join(all.iter().map(|own| &own.name)).replace(' ', ""),
        );
        for component in all {
            let name = component.variable();
            let mut decisions = self.package.components.iter();
            let decision = decisions.find(|own| own.name == component.name && own.enabled);
            let archs = decision.map_or(&[][..], |decision| &decision.archs);
            inputs.set_in_family(format!("FATSHIP_ARCHS_{name}"), arch_lists::names(archs));

            let Some(toolchain) = decision.and_then(|decision| decision.toolchain) else {
                continue;
            };
            let GpuCompiler { program, mut flags, .. } = self.compiler(toolchain)?;
            flags.extend(component.defines.iter().map(|define| format!("-D{define}").into()));
            flags.extend(component.flags.iter().map(OsString::from));
            inputs.set_in_family(format!("FATSHIP_COMPILER_{name}"), program);
            inputs
                .set_in_family(format!("FATSHIP_FLAGS_{name}"), flags.join(OsStr::new(SEPARATOR)));
        }
        Ok(())
    }

    /// Names the package's own GPU compiler and its SDK.
    fn add_compiler(&self, toolchain: &Toolchain, inputs: &mut Inputs) -> Result<GpuCompiler> {
        let compiler = self.compiler(toolchain)?;
        let GpuCompiler { program, flags, sdk } = &compiler;
        inputs.set_in_family("FATSHIP_COMPILER", program);
        inputs.add_marker("FATSHIP_COMPILER", COMPILER);
        inputs.set_in_family("FATSHIP_FLAGS", flags.join(OsStr::new(SEPARATOR)));
        let (real, _) = &self.invocation.compilers[&toolchain.name];
        let (roots, libraries): (&[&str], &[&str]) = match self.package.backend {
            Backend::Cuda => {
                inputs.set_tool("NVCC", program);
                inputs.set("CUDACXX", real);
                if let Some(gcc) = self.gcc {
                    inputs.set_tool("NVCC_CCBIN", gcc.program("g++"));
                    inputs.set("CUDAHOSTCXX", gcc.program("g++"));
                }
                let roots = &[
                    "CUDA_HOME",
                    "CUDA_PATH",
                    "CUDA_ROOT",
                    "CUDA_TOOLKIT_PATH",
                    "CUDA_TOOLKIT_ROOT_DIR",
                    "CUDA_LIBRARY_PATH",
                ];
                (roots, &["lib64", "lib64/stubs"])
            }
            Backend::Hip => {
                inputs.set_tool("HIPCC", program);
                inputs.set("HIPCXX", real);
                (&["ROCM_PATH", "HIP_PATH"], &["lib"])
            }
            Backend::Vulkan => {
                self.add_vulkan(inputs);
                return Ok(compiler);
            }
            _ => return Ok(compiler),
        };
        inputs.path.insert(0, program.with_file_name(""));
        if let Some(sdk) = sdk {
            for name in roots {
                inputs.set(*name, sdk);
            }
            // This is for a script that names a library, and counts on the SDK being in its usual place.
            let folders = std::env::join_paths(libraries.iter().map(|folder| sdk.join(folder)))?;
            inputs.set_tool("LIBRARY_PATH", folders);
        }
        Ok(compiler)
    }

    /// `VULKAN_SDK` is among CMake's variables. These are for a script that does not read it.
    fn add_vulkan(&self, inputs: &mut Inputs) {
        inputs.path.splice(..0, self.invocation.path.iter().cloned());
        let defines = &self.invocation.defines;
        if let Some(glslc) = defines.get("Vulkan_GLSLC_EXECUTABLE") {
            inputs.set("GLSLC", glslc);
        }
        if let Some(library) = defines.get("Vulkan_LIBRARY") {
            inputs.set_tool("LIBRARY_PATH", Path::new(library).with_file_name(""));
        }
    }

    fn compiler(&self, toolchain: &Toolchain) -> Result<GpuCompiler> {
        let (program, flags) = self.invocation.compilers[&toolchain.name].clone();
        let found = self.context.compilers.get(toolchain.name.as_str());
        let root = toolchain::root_for(toolchain, found, self.package.platform);
        let sdk = root.filter(|_| toolchain.kind != ToolchainKind::Llvm);
        if cfg!(windows) || self.package.backend.vendor().is_none() {
            return Ok(GpuCompiler { program, flags, sdk });
        }

        let identity = &self.invocation.identity[&format!("toolchain `{}`", toolchain.name)];
        let mut wrappers = Wrappers::of(identity);
        let name = if toolchain.kind == ToolchainKind::Cuda {
            let host = self.gcc.map(|gcc| gcc.program("g++"));
            wrappers.add_nvcc(&program, &flags, host.as_deref())?;
            "nvcc"
        } else {
            wrappers.add_hipcc(&program, &flags)?;
            "hipcc"
        };
        // A mirror of the whole system would only confuse a search for headers.
        let mirrored = sdk.as_deref().filter(|root| !host::is_distribution(root));
        if let Some(root) = mirrored {
            wrappers.mirror(root);
        }
        let folder = wrappers.write()?;
        let program = folder.join("bin").join(name);
        let sdk = if mirrored.is_some() { Some(folder) } else { sdk };
        Ok(GpuCompiler { program, flags: Vec::new(), sdk })
    }

    fn add_cmake(&mut self, inputs: &mut Inputs) -> Result<()> {
        // Rust's programs are position-independent, and so must be all that is linked into them.
        self.invocation.define("CMAKE_POSITION_INDEPENDENT_CODE", "ON");
        self.invocation.define("CMAKE_EXPORT_COMPILE_COMMANDS", "ON");
        let file = cmake_file::write(&self.invocation.defines)?;
        inputs.set_tool(self.target.variable("CMAKE_TOOLCHAIN_FILE"), &file);
        // CMake reads this one itself, and in a cross-build it would reach the host's builds too.
        if self.gcc.is_none_or(Gcc::is_native) {
            inputs.set_tool("CMAKE_TOOLCHAIN_FILE", file);
        }
        let Some(tools) = &self.tools else { return Ok(()) };
        let Tools { cmake, version, .. } = tools;
        inputs.set_tool("CMAKE", cmake);
        inputs.set_tool("CMAKE_GENERATOR", "Ninja");
        inputs.facts.insert("CMake".into(), version.to_string());
        inputs.path.extend(tools.folder_for_path()?);
        Ok(())
    }
}
