//! The variables and the environment of one package's build.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::Arch;

use super::backend::{self, Setup};
use super::cross;
use crate::compile::hashes::Hashes;
use crate::compile::{Context, recipe};
use crate::matrix::Toolchain;
use crate::plan::Package;
use crate::plan::cmake::{Cmake, prefix};
use crate::tool::Tool;
use crate::toolchain::compiler::Compiler;
use crate::toolchain::host::{gcc::Gcc, msvc};
use crate::toolchain::{self, environments::Environments};
use crate::ui;

/// Each language, and the variable from which CMake takes its flags.
const LANGUAGES: [(&str, &str); 4] =
    [("C", "CFLAGS"), ("CXX", "CXXFLAGS"), ("HIP", "HIPFLAGS"), ("CUDA", "CUDAFLAGS")];

/// These would carry the builder's own choices into the package, or break the build.
const IGNORED: [&str; 9] = [
    "LDFLAGS",
    "CUDAARCHS",
    "DESTDIR",
    "CMAKE_TOOLCHAIN_FILE",
    "CMAKE_INSTALL_MODE",
    "CMAKE_GENERATOR_PLATFORM",
    "CMAKE_GENERATOR_TOOLSET",
    "CMAKE_COLOR_DIAGNOSTICS",
    "CLICOLOR_FORCE",
];

#[derive(Default)]
pub struct Invocation {
    pub defines: BTreeMap<String, OsString>,
    env: BTreeMap<OsString, OsString>,
    /// What a build tree cannot outlive, each under words that complete "… changed".
    pub identity: BTreeMap<String, String>,
    /// The oldest CMake that its compilers allow.
    pub cmake: Option<fatship_gpu::Version>,
}

/// The folders of one build.
pub struct Places<'a> {
    pub source: &'a Path,
    pub build: &'a Path,
    /// By variable.
    pub inputs: Vec<(&'a str, PathBuf)>,
}

impl Invocation {
    pub fn new(
        context: &Context,
        package: &Package,
        plan: &Cmake,
        places: &Places,
        gcc: Option<&Gcc>,
        hashes: &Hashes,
        environments: &Environments,
    ) -> Result<Self> {
        let mut this = Self::default();
        let mut setup_of = |toolchain, archs: &[Arch]| {
            let mut setup =
                this.toolchain(context, toolchain, package, archs, hashes, environments)?;
            if let Some(gcc) = gcc {
                cross::adapt(&mut setup, gcc, toolchain)?;
            }
            setup.flags.extend(toolchain.flags.iter().map(OsString::from));
            anyhow::Ok(setup)
        };
        let own = package.toolchain.map(|toolchain| setup_of(toolchain, &package.archs));
        let own = own.transpose()?;
        let mut components = Vec::new();
        for decision in package.components.iter().filter(|decision| decision.enabled) {
            if let Some(toolchain) = decision.toolchain {
                components.push((decision, setup_of(toolchain, &decision.archs)?));
            }
        }
        if let Some(gcc) = gcc {
            this.defines.extend(cross::defines(gcc));
            this.env.insert("LDFLAGS".into(), cross::linker_flags(gcc).into());
        }
        for (decision, setup) in components {
            let flags = decision.component.flags.iter().map(OsString::from);
            let command: Vec<OsString> =
                [slashed(&setup.program)].into_iter().chain(setup.flags).chain(flags).collect();
            this.define(
                format!("{}_COMPILER", prefix(decision.component)),
                command.join(";".as_ref()),
            );
        }
        if let Some(setup) = &own {
            this.define(format!("CMAKE_{}_COMPILER", setup.language), slashed(&setup.program));
            setup.defines.iter().for_each(|(name, path)| this.define(*name, slashed(path)));
            this.env.extend(setup.env.iter().map(|(name, value)| (name.into(), value.clone())));
        }
        for (language, _) in LANGUAGES {
            if let Some(launcher) = backend::launcher(
                language,
                context.matrix.cmake_engine().is_some_and(|engine| engine.launcher),
            ) {
                this.define(format!("CMAKE_{language}_COMPILER_LAUNCHER"), launcher);
            }
        }
        places.inputs.iter().for_each(|(name, dir)| this.define(*name, slashed(dir)));

        let compiler = own.as_ref().map(|setup| slashed(&setup.program)).unwrap_or_default();
        for (name, value) in &plan.defines {
            let mut value: OsString = value
                .replace("{compiler}", &compiler.to_string_lossy())
                .replace("{matrix}", &slashed(&context.matrix.dir).to_string_lossy())
                .into();
            if let Some(sdk) = this.defines.get(name).filter(|_| name == "CMAKE_PREFIX_PATH") {
                value.extend([";".as_ref(), sdk.as_os_str()]);
            }
            this.define(name, value);
        }
        if let Some(gcc) = gcc {
            this.confine(context, package, gcc, places);
        }
        this.flags(own.as_ref(), &gcc.map(Gcc::flags).transpose()?.unwrap_or_default(), places);
        this.host(package.toolchain.map(|t| &context.compilers[t.name.as_str()]), hashes)?;
        // A fetched project that asks git for its version must not get that of a repository above.
        this.env.insert("GIT_CEILING_DIRECTORIES".into(), crate::files::cache_dir()?.into());

        let archs = package.components.iter().map(|decision| &decision.archs);
        let archs = archs.chain([&package.archs]).map(fatship_gpu::join).collect::<Vec<_>>();
        this.identity.insert("the arch list".into(), archs.join(" / "));
        this.identity.insert("the source".into(), format!("{:?}", (places.source, &places.inputs)));
        Ok(this)
    }

    pub fn define(&mut self, name: impl Into<String>, value: impl Into<OsString>) {
        self.defines.insert(name.into(), value.into());
    }

    /// One `-D` for each variable, so a list stays one argument.
    pub fn args(&self) -> Vec<OsString> {
        let arg = |(name, value): (&String, &OsString)| {
            [OsStr::new(&format!("-D{name}=")), value].into_iter().collect()
        };
        self.defines.iter().map(arg).collect()
    }

    /// A program with the build's environment.
    pub fn tool(&self, program: &Path) -> Tool {
        let tool = IGNORED.iter().fold(Tool::new(program), Tool::without_env);
        // Progress is read from Ninja's lines.
        let tool = tool.env("NINJA_STATUS", "[%f/%t] ");
        self.env.iter().fold(tool, |tool, (name, value)| tool.env(name, value))
    }

    fn toolchain(
        &mut self,
        context: &Context,
        toolchain: &Toolchain,
        package: &Package,
        archs: &[Arch],
        hashes: &Hashes,
        environments: &Environments,
    ) -> Result<Setup> {
        let compiler = &context.compilers[toolchain.name.as_str()];
        let root = toolchain::root_for(toolchain, Some(compiler), package.platform);
        let setup = backend::setup(compiler, &root.unwrap_or_default(), archs, environments)?;
        let mut parts = vec![recipe::identity(compiler, hashes)?];
        for file in setup.reads.iter().filter(|file| file.is_file()) {
            parts.push(hashes.of(file)?);
        }
        let parts = fatship_packaging::Digest::of(&serde_json::to_vec(&parts)?);
        self.identity.insert(format!("toolchain `{}`", toolchain.name), parts.to_string());
        self.cmake = self.cmake.take().max(setup.cmake.clone());
        Ok(setup)
    }

    /// Keeps CMake and pkg-config from the machine's own libraries, which are for another system.
    /// They may look in the SDKs, in the project, and wherever the user's prefix path leads.
    fn confine(&mut self, context: &Context, package: &Package, gcc: &Gcc, places: &Places) {
        let mut roots = vec![gcc.sysroot(), places.source.into(), places.build.into()];
        roots.extend(places.inputs.iter().map(|(_, dir)| dir.clone()));
        roots.extend(package.toolchains().filter_map(|toolchain| {
            let compiler = context.compilers.get(toolchain.name.as_str());
            toolchain::root_for(toolchain, compiler, package.platform)
        }));
        let mut prefixes: Vec<PathBuf> = Vec::new();
        if let Some(list) = self.defines.get("CMAKE_PREFIX_PATH") {
            prefixes.extend(list.to_string_lossy().split(';').map(PathBuf::from));
        }
        for list in ["CMAKE_PREFIX_PATH", "VULKAN_SDK"].into_iter().filter_map(std::env::var_os) {
            prefixes.extend(std::env::split_paths(&list));
        }
        roots.extend(prefixes.into_iter().filter(|prefix| prefix.is_absolute()));
        let users = self.defines.remove("CMAKE_FIND_ROOT_PATH");
        let roots: Vec<OsString> =
            users.into_iter().chain(roots.into_iter().map(Into::into)).collect();
        self.define("CMAKE_FIND_ROOT_PATH", roots.join(";".as_ref()));
        self.env.insert("PKG_CONFIG_LIBDIR".into(), gcc.sysroot().join("usr/lib/pkgconfig").into());
    }

    /// Flags go through the environment, where they add to CMake's defaults and do not replace them.
    fn flags(&mut self, own: Option<&Setup>, of_gcc: &[OsString], places: &Places) {
        for (language, variable) in LANGUAGES {
            let mut flags = Vec::new();
            // Neither MSVC nor nvcc has the option. The last prefix that matches wins.
            if !cfg!(windows) && language != "CUDA" {
                for (dir, name) in [(places.source, "/source"), (places.build, "/build")] {
                    flags.push(format!("-ffile-prefix-map={}={name}", dir.display()).into());
                }
                // CMake does not escape its flags, so an odd folder's name is rather left in.
                for odd in flags.extract_if(.., |flag: &mut OsString| !is_plain(flag)) {
                    if language == "C" {
                        let odd = odd.display();
                        ui::warn(format_args!(
                            "CMake cannot take {odd}, so the package may name that folder"
                        ));
                    }
                }
            }
            // A project may compile HIP as C++, with the toolchain's compiler.
            let compiler = self.defines.get(&format!("CMAKE_{language}_COMPILER"));
            let own = own.filter(|setup| {
                setup.language == language
                    || (language == "CXX" && compiler == Some(&slashed(&setup.program)))
            });
            let of_toolchain = own.iter().flat_map(|setup| &setup.flags);
            flags.extend(of_gcc.iter().chain(of_toolchain).map(|flag| quoted(flag)));
            flags.extend(self.defines.remove(&format!("CMAKE_{language}_FLAGS")));
            self.env.insert(variable.into(), flags.join(" ".as_ref()));
        }
        self.identity.insert("a flag".into(), format!("{:?}", self.env));
    }

    /// Notes the host's compilers, which CMake finds for itself and then never looks at again.
    fn host(&mut self, gpu: Option<&Compiler>, hashes: &Hashes) -> Result<()> {
        let suited = gpu.and_then(|compiler| compiler.msvc.clone());
        if let Some(cl) = suited.or(msvc::find(None)?) {
            // Ninja needs what a developer prompt has.
            self.env.extend(msvc::variables(&cl));
            self.identity.insert("Visual Studio".into(), cl.path().display().to_string());
        }
        let usual = [("CC", "cc"), ("CXX", "c++"), ("CUDAHOSTCXX", "g++")]
            .map(|(variable, name)| std::env::var_os(variable).unwrap_or_else(|| name.into()));
        let named = self.defines.iter().filter(|(name, _)| {
            name.starts_with("CMAKE_")
                && (name.ends_with("_COMPILER") || name.ends_with("_TOOLCHAIN_FILE"))
        });
        let content = |name: &OsString| {
            let path = which::which(name).unwrap_or_else(|_| name.into());
            format!("{name:?} {:?}", hashes.of(&path).ok())
        };
        let programs: Vec<String> =
            usual.iter().chain(named.map(|(_, name)| name)).map(content).collect();
        self.identity.insert("a compiler".into(), programs.join(" "));
        for name in recipe::VARIABLES.iter().chain(&["CMAKE_PREFIX_PATH"]) {
            if let Some(value) = std::env::var_os(name) {
                self.identity.insert(format!("the variable {name}"), value.display().to_string());
            }
        }
        Ok(())
    }
}

/// A path as CMake wants it, where a backslash is an escape.
pub fn slashed(path: &Path) -> OsString {
    match path.to_str() {
        Some(text) if cfg!(windows) => text.replace('\\', "/").into(),
        _ => path.into(),
    }
}

fn is_plain(flag: &OsStr) -> bool {
    flag.as_encoded_bytes().iter().all(|b| b.is_ascii_alphanumeric() || b"-_=+./:,@".contains(b))
}

/// A flag as one word of a command line.
fn quoted(flag: &OsStr) -> OsString {
    if is_plain(flag) {
        return flag.to_owned();
    }
    format!("\"{}\"", slashed(flag.as_ref()).to_string_lossy().replace('"', "\\\"")).into()
}
