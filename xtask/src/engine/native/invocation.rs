//! The variables and the environment of one package's build.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::Result;
use fatship_gpu::{Arch, Version, join};
use fatship_packaging::Digest;

use super::cross;
use crate::cache::Layout;
use crate::cache::hashes::Hashes;
use crate::compile::{Context, recipe};
use crate::matrix::{Toolchain, placeholders};
use crate::plan::cmake::variable_prefix;
use crate::plan::{CmakePlan, Package};
use crate::term;
use crate::toolchain::host::gcc::Gcc;
use crate::toolchain::host::msvc;
use crate::toolchain::install::Environments;
use crate::toolchain::{self, CmakeSetup, CmakeTarget, Compiler};
use crate::util::own_program;
use crate::util::process::Tool;

/// Each language, and the variable from which CMake takes its flags.
const LANGUAGES: [(&str, &str); 4] =
    [("C", "CFLAGS"), ("CXX", "CXXFLAGS"), ("HIP", "HIPFLAGS"), ("CUDA", "CUDAFLAGS")];

/// These would carry the builder's own choices into the package, or break the build.
pub const IGNORED: [&str; 9] = [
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

/// How CMake and Ninja are run for one package.
#[derive(Default)]
pub struct Invocation {
    pub defines: BTreeMap<String, OsString>,
    pub env: BTreeMap<OsString, OsString>,
    /// Folders to put first on `PATH`.
    pub path: Vec<PathBuf>,
    /// The program and the flags of each GPU compiler, by its toolchain's name.
    pub compilers: BTreeMap<String, (PathBuf, Vec<OsString>)>,
    /// The facts whose change makes a build tree start afresh. Each key completes "… changed".
    pub identity: BTreeMap<String, String>,
    /// The oldest CMake that its compilers allow.
    pub oldest_cmake: Option<Version>,
}

/// The folders of one build.
pub struct Folders<'a> {
    pub source: &'a Path,
    pub build: &'a Path,
    /// The further sources, each with the CMake variable that names it.
    pub inputs: Vec<(&'a str, PathBuf)>,
    /// For a Rust engine, the folder in which cargo keeps other people's crates.
    pub crates: Option<&'a Path>,
}

/// What setting up each toolchain of one package takes.
struct Toolchains<'a> {
    context: &'a Context<'a>,
    package: &'a Package<'a>,
    gcc: Option<&'a Gcc>,
    hashes: &'a Hashes,
    environments: &'a Environments,
}

impl Invocation {
    pub fn new(
        context: &Context,
        package: &Package,
        plan: &CmakePlan,
        folders: &Folders,
        gcc: Option<&Gcc>,
        hashes: &Hashes,
        environments: &Environments,
    ) -> Result<Self> {
        let mut invocation = Self::default();
        if let Some(gcc) = gcc {
            invocation.defines.extend(cross::defines(gcc));
            if !gcc.is_for_windows() {
                invocation.env.insert("LDFLAGS".into(), cross::linker_flags(gcc).into());
            }
        }
        let toolchains = Toolchains { context, package, gcc, hashes, environments };
        let own = invocation.add_compilers(&toolchains)?;
        let uses_launcher = context.matrix.cmake_engine().is_none_or(|engine| engine.launcher);
        invocation.add_launchers(uses_launcher);
        if let Some(macos) = &package.policy.min_macos {
            invocation.define("CMAKE_OSX_DEPLOYMENT_TARGET", macos.to_string());
        }
        for (name, dir) in &folders.inputs {
            invocation.define(*name, slashed(dir));
        }
        let compiler =
            package.toolchain.map(|toolchain| &context.compilers[toolchain.name.as_str()]);
        let sdk = package
            .toolchain
            .and_then(|toolchain| toolchain::root_for(toolchain, compiler, package.platform));
        let paths = [
            ("compiler", own.as_ref().map(|setup| setup.program.as_path())),
            ("sdk", sdk.as_deref()),
            ("matrix", Some(context.matrix.dir.as_path())),
        ];
        invocation.add_users_defines(plan, paths);

        let mut gcc_flags = Vec::new();
        if let Some(gcc) = gcc {
            invocation.confine_search(context, package, gcc, folders);
            gcc_flags = gcc.flags()?;
        }
        invocation.add_flags(own.as_ref(), &gcc_flags, folders);
        invocation.note_host_compilers(compiler, hashes)?;
        // A fetched project that asks git for its version must not get that of a repository above.
        invocation.env.insert("GIT_CEILING_DIRECTORIES".into(), Layout::find()?.root.into());

        let mut archs: Vec<String> =
            package.components.iter().map(|own| join(&own.archs)).collect();
        archs.push(join(&package.archs));
        invocation.identity.insert("the arch list".into(), archs.join(" / "));
        if !context.only_archs.is_empty() {
            // Its objects then lack the other archs, and must never be linked into a package.
            invocation.identity.insert("--compile-only".into(), join(context.only_archs));
        }
        let inputs = folders.inputs.iter().map(|(name, dir)| format!("{name}={}", dir.display()));
        let sources = format!("{} {}", folders.source.display(), join(inputs));
        invocation.identity.insert("the source".into(), sources);
        Ok(invocation)
    }

    /// Names the compiler of each component and of the package, and returns the package's.
    fn add_compilers(&mut self, toolchains: &Toolchains) -> Result<Option<CmakeSetup>> {
        let package = toolchains.package;
        let own = match package.toolchain {
            Some(toolchain) => Some(self.set_up(toolchains, toolchain, &package.archs)?),
            None => None,
        };
        for decision in package.components.iter().filter(|decision| decision.enabled) {
            let Some(toolchain) = decision.toolchain else { continue };
            let setup = self.set_up(toolchains, toolchain, &decision.archs)?;
            let mut command = vec![slashed(&setup.program)];
            command.extend(setup.flags);
            command.extend(decision.component.flags.iter().map(OsString::from));
            let name = format!("{}_COMPILER", variable_prefix(decision.component));
            self.define(name, command.join(OsStr::new(";")));
        }
        if let Some(setup) = &own {
            if !setup.language.is_empty() {
                self.define(format!("CMAKE_{}_COMPILER", setup.language), slashed(&setup.program));
            }
            self.path.clone_from(&setup.path);
            for (name, path) in &setup.defines {
                self.define(*name, slashed(path));
            }
            for (name, value) in &setup.env {
                self.env.insert(name.into(), value.clone());
            }
        }
        Ok(own)
    }

    /// Puts the user's launcher before each compile, or else fatship's if `uses_ours`.
    ///
    /// CMake reads the user's variable itself, but only into a new tree.
    fn add_launchers(&mut self, uses_ours: bool) {
        let ours = match own_program::path() {
            Ok(program) if uses_ours => {
                Some([slashed(program), "launch".into()].join(OsStr::new(";")))
            }
            _ => None,
        };
        for (language, _) in LANGUAGES {
            let name = format!("CMAKE_{language}_COMPILER_LAUNCHER");
            if let Some(launcher) = std::env::var_os(&name).or_else(|| ours.clone()) {
                self.define(name, launcher);
            }
        }
    }

    /// The matrix's variables replace ours, but for the prefix path, which comes before the SDK's.
    ///
    /// `paths` has the placeholders that the plan could not fill in.
    fn add_users_defines(&mut self, plan: &CmakePlan, paths: [(&str, Option<&Path>); 3]) {
        let text =
            |path: Option<&Path>| path.map(slashed).unwrap_or_default().display().to_string();
        let texts = paths.map(|(name, path)| (name, text(path)));
        let values = texts.each_ref().map(|(name, text)| (*name, text.as_str()));
        for (name, value) in &plan.defines {
            let mut value = OsString::from(placeholders::fill(value, &values));
            if name == "CMAKE_PREFIX_PATH"
                && let Some(sdk) = self.defines.get(name)
            {
                value.push(";");
                value.push(sdk);
            }
            // CMake reads our initial flags only into a variable that has no value.
            if name.ends_with("_LINKER_FLAGS")
                && let Some(ours) = self.defines.get(&format!("{name}_INIT"))
            {
                value.push(" ");
                value.push(ours);
            }
            self.define(name, value);
        }
    }

    pub fn define(&mut self, name: impl Into<String>, value: impl Into<OsString>) {
        self.defines.insert(name.into(), value.into());
    }

    /// One `-D` for each variable, so a list stays one argument.
    pub fn args(&self) -> Vec<OsString> {
        let mut args = Vec::new();
        for (name, value) in &self.defines {
            let mut arg = OsString::from(format!("-D{name}="));
            arg.push(value);
            args.push(arg);
        }
        args
    }

    /// A program with the build's environment.
    pub fn tool(&self, program: &Path) -> Tool {
        let mut tool = Tool::new(program);
        for name in IGNORED {
            tool = tool.without_env(name);
        }
        // Progress is read from Ninja's lines.
        let tool = tool.env("NINJA_STATUS", "[%f/%t] ");
        tool.envs(&self.env).envs(self.search_path().map(|path| ("PATH", path)))
    }

    /// The value of `PATH`, if it has further folders.
    fn search_path(&self) -> Option<OsString> {
        if self.path.is_empty() {
            return None;
        }
        let own = self.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let rest = own.map(|(_, value)| value.clone()).or_else(|| std::env::var_os("PATH"))?;
        std::env::join_paths(self.path.iter().cloned().chain(std::env::split_paths(&rest))).ok()
    }

    /// Asks a toolchain's compiler what CMake needs, and notes what the tree then depends on.
    fn set_up(
        &mut self,
        toolchains: &Toolchains,
        toolchain: &Toolchain,
        archs: &[Arch],
    ) -> Result<CmakeSetup> {
        let Toolchains { context, package, gcc, hashes, environments } = *toolchains;
        let compiler = &context.compilers[toolchain.name.as_str()];
        let root = toolchain::root_for(toolchain, Some(compiler), package.platform);
        let target = CmakeTarget { root: &root.unwrap_or_default(), archs, gcc, environments };
        let mut setup = compiler.driver.cmake_setup(compiler, &target)?;
        setup.flags.extend(toolchain.flags.iter().map(OsString::from));

        let mut parts = vec![recipe::identity(compiler, hashes)?];
        for file in setup.reads.iter().filter(|file| file.is_file()) {
            parts.push(hashes.of(file)?);
        }
        let parts = Digest::of(&serde_json::to_vec(&parts)?);
        let description = format!("{} {parts}", compiler.program.display());
        self.identity.insert(format!("toolchain `{}`", toolchain.name), description);
        self.compilers.insert(toolchain.name.clone(), (setup.program.clone(), setup.flags.clone()));
        self.oldest_cmake = self.oldest_cmake.take().max(setup.oldest_cmake.clone());
        Ok(setup)
    }

    /// Keeps CMake and pkg-config from the machine's own libraries, which are for another system.
    /// They may look in the SDKs, in the project, and wherever the user's prefix path leads.
    fn confine_search(
        &mut self,
        context: &Context,
        package: &Package,
        gcc: &Gcc,
        folders: &Folders,
    ) {
        let mut roots = vec![gcc.sysroot(), folders.source.into(), folders.build.into()];
        roots.extend(folders.inputs.iter().map(|(_, dir)| dir.clone()));
        roots.extend(folders.crates.map(PathBuf::from));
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
    fn add_flags(&mut self, own: Option<&CmakeSetup>, of_gcc: &[OsString], folders: &Folders) {
        for (language, variable) in LANGUAGES {
            let mut flags = prefix_maps(language, folders);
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
        let variables =
            self.env.iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        self.identity.insert("a flag".into(), join(variables));
    }

    /// Notes the host's compilers, which CMake finds for itself and then never looks at again.
    fn note_host_compilers(&mut self, gpu: Option<&Compiler>, hashes: &Hashes) -> Result<()> {
        let suited = gpu.and_then(|compiler| compiler.msvc.clone());
        if let Some(cl) = suited.or(msvc::find(None)?) {
            // Ninja needs what a developer prompt has.
            self.env.extend(msvc::variables(&cl));
            self.identity.insert("Visual Studio".into(), cl.path().display().to_string());
        }
        let mut programs = Vec::new();
        for (variable, default) in [("CC", "cc"), ("CXX", "c++"), ("CUDAHOSTCXX", "g++")] {
            let program = std::env::var_os(variable).unwrap_or_else(|| default.into());
            programs.push(name_with_hash(&program, hashes));
        }
        for (name, value) in &self.defines {
            let names_compiler = name.ends_with("_COMPILER") || name.ends_with("_TOOLCHAIN_FILE");
            if name.starts_with("CMAKE_") && names_compiler {
                programs.push(name_with_hash(value, hashes));
            }
        }
        self.identity.insert("a compiler".into(), programs.join(" "));
        for name in recipe::VARIABLES.iter().chain(&["CMAKE_PREFIX_PATH"]) {
            if let Some(value) = std::env::var_os(name) {
                self.identity.insert(format!("the variable {name}"), value.display().to_string());
            }
        }
        Ok(())
    }
}

/// The flags that keep the names of the source and build folders out of the compiled code.
fn prefix_maps(language: &str, folders: &Folders) -> Vec<OsString> {
    let mut flags = Vec::new();
    // Neither MSVC nor nvcc has the option.
    if cfg!(windows) || language == "CUDA" {
        return flags;
    }
    // The last prefix that matches wins.
    let own = [(folders.source, "/source"), (folders.build, "/build")];
    for (dir, name) in own.into_iter().chain(folders.crates.map(|dir| (dir, "/cargo"))) {
        let flag = format!("-ffile-prefix-map={}={name}", dir.display());
        // CMake does not escape its flags, so a folder with unusual characters is not mapped.
        if is_plain(flag.as_ref()) {
            flags.push(flag.into());
        } else {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                term::warn(format_args!(
                    "CMake cannot take {flag}, so the package may name that folder"
                ));
            });
        }
    }
    flags
}

/// The name of a program or file, and the hash of its content if it can be read.
fn name_with_hash(name: &OsStr, hashes: &Hashes) -> String {
    let path = which::which(name).unwrap_or_else(|_| name.into());
    format!("{} {}", name.display(), join(hashes.of(&path).ok()))
}

/// A path as CMake wants it, where a backslash is an escape.
pub fn slashed(path: &Path) -> OsString {
    match path.to_str() {
        Some(text) if cfg!(windows) => text.replace('\\', "/").into(),
        _ => path.into(),
    }
}

/// Whether a flag needs no quotes on a command line.
fn is_plain(flag: &OsStr) -> bool {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+./:,@".contains(byte);
    flag.as_encoded_bytes().iter().all(is_safe)
}

/// A flag as one word of a command line.
fn quoted(flag: &OsStr) -> OsString {
    if is_plain(flag) {
        return flag.to_owned();
    }
    format!("\"{}\"", slashed(flag.as_ref()).to_string_lossy().replace('"', "\\\"")).into()
}
