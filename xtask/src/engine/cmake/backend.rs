//! What a toolchain's compiler means for CMake.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::{Arch, Suffix, Version};

use crate::files;
use crate::tool::flag;
use crate::toolchain;
use crate::toolchain::compiler::{Compiler, Flavor, dry_run_commands, sdk_flags};
use crate::toolchain::environments::{Environments, Request};

#[derive(Default)]
pub struct Setup {
    /// CMake's name for the language that it compiles.
    pub language: &'static str,
    /// The program that CMake is to call, and the flags that it needs.
    pub program: PathBuf,
    pub flags: Vec<OsString>,
    /// Further cache variables, which the matrix may override.
    pub defines: Vec<(&'static str, PathBuf)>,
    pub env: Vec<(&'static str, OsString)>,
    /// Files that it reads and no depfile names.
    pub reads: Vec<PathBuf>,
    /// The oldest CMake that can drive it.
    pub cmake: Option<Version>,
}

pub fn setup(
    compiler: &Compiler,
    root: &Path,
    archs: &[Arch],
    environments: &Environments,
) -> Result<Setup> {
    let program = compiler.program.clone();
    Ok(match &compiler.flavor {
        Flavor::Sdk { .. } | Flavor::Hipcc if compiler.windows_sdk.as_deref() == Some(root) => {
            for_windows(compiler, root)?
        }
        Flavor::Sdk { root, bitcode } => rocm(&program, root, bitcode, Vec::new()),
        // CMake refuses hipcc itself.
        Flavor::Hipcc => behind_hipcc(compiler, root)?,
        Flavor::Clang => {
            let mut flags: Vec<_> = ["-nogpuinc", "-nogpulib"].map(OsString::from).into();
            flags.extend(bundler(compiler, environments)?.map(|dir| flag("-B", &dir)));
            Setup { language: "HIP", program, flags, ..Setup::default() }
        }
        Flavor::Nvcc => {
            let is_family = |a: &Arch| matches!(a, Arch::Nvidia(a) if a.suffix == Suffix::Family);
            let cmake = archs.iter().any(is_family).then(|| Version::new(&[4, 1]));
            let defines = vec![("CUDAToolkit_ROOT", root.to_owned())];
            Setup { language: "CUDA", program, defines, cmake, ..Setup::default() }
        }
        Flavor::Icpx => oneapi(&program, root),
        Flavor::Xcode { developer, clang, sdk } => xcode(developer, clang, sdk),
    })
}

/// The program and arguments that go before each compile of a language, as a CMake list.
///
/// CMake reads the variable itself, but only into a new tree.
pub fn launcher(language: &str, ours: bool) -> Option<OsString> {
    let own = std::env::current_exe().ok().filter(|_| ours).map(|program| {
        [&*super::invocation::slashed(&program), "launch".as_ref()].join(";".as_ref())
    });
    std::env::var_os(format!("CMAKE_{language}_COMPILER_LAUNCHER")).or(own)
}

/// What has `clang-offload-bundler` for the locked clang, which comes without it, and the
/// `llvm-objcopy` without which the bundler does not start.
pub fn bundler_request(llvm: &Version) -> Request {
    Request::new("clang-tools", &Version::new(&[llvm.major()]), &["clang-tools", "llvm-tools"])
}

/// The folder of a bundler for a clang that has none. It takes one to embed code in a host object.
fn bundler(clang: &Compiler, environments: &Environments) -> Result<Option<PathBuf>> {
    let name = format!("clang-offload-bundler{}", std::env::consts::EXE_SUFFIX);
    if dunce::canonicalize(&clang.program)?.with_file_name(name).is_file() {
        return Ok(None);
    }
    let prefix = environments.install(&bundler_request(&clang.version));
    let prefix = prefix.with_context(|| format!("{clang} has no clang-offload-bundler"))?;
    Ok(Some(prefix.join(if cfg!(windows) { "Library/bin" } else { "bin" })))
}

fn rocm(clang: &Path, root: &Path, bitcode: &Path, more: Vec<OsString>) -> Setup {
    let named = |name: &str| clang.with_file_name(name.to_owned() + std::env::consts::EXE_SUFFIX);
    let program = Some(named("clang++")).filter(|cxx| cxx.is_file()).unwrap_or(clang.to_owned());
    let mut flags = sdk_flags(root, bitcode);
    flags.extend(more);
    let mut defines = vec![("CMAKE_PREFIX_PATH", root.to_owned())];
    let mut env =
        vec![("ROCM_PATH", root.into()), ("HIP_PATH", root.into()), ("HIP_PLATFORM", "amd".into())];
    if cfg!(windows) {
        // There, projects compile HIP as C++, and CMake cannot mix clang with MSVC.
        defines
            .extend([("CMAKE_C_COMPILER", clang.into()), ("CMAKE_CXX_COMPILER", program.clone())]);
        env.push(("HIP_DEVICE_LIB_PATH", bitcode.into()));
    }
    if root.join("lib/libstdc++.so.6").is_file() {
        // Its runtime is built for that C++ library, and the linker would check it against an older one.
        env.push(("LDFLAGS", "-Wl,--allow-shlib-undefined".into()));
    }
    // Older CMakes look for the runtime's package nowhere else, and distributions move it.
    let cmake = (!root.join("lib/cmake/hip-lang").is_dir()).then(|| Version::new(&[3, 29]));
    Setup { language: "HIP", program, flags, defines, env, reads: files::children(bitcode), cmake }
}

/// The Linux clang, with the headers and libraries of the Windows SDK at `root`.
///
/// The device libraries must be that SDK's too, which have Windows' size of `wchar_t`.
fn for_windows(compiler: &Compiler, root: &Path) -> Result<Setup> {
    let clang = match compiler.flavor {
        Flavor::Hipcc => behind_hipcc(compiler, root)?.program,
        _ => compiler.program.clone(),
    };
    let bitcode = toolchain::bitcode_in(root)
        .with_context(|| format!("{} has no device libraries", root.display()))?;
    Ok(rocm(&clang, root, &bitcode, Vec::new()))
}

/// SYCL is C++ to CMake. The project adds `-fsycl` to the targets that have kernels.
fn oneapi(icpx: &Path, root: &Path) -> Setup {
    let icx = icpx.with_file_name(format!("icx{}", std::env::consts::EXE_SUFFIX));
    // On Windows CMake drives only the one that takes MSVC's options.
    let program = if cfg!(windows) { icx.clone() } else { icpx.to_owned() };
    let roots = toolchain::with_siblings(root.to_owned());
    let prefixes: Vec<&OsStr> = roots.iter().map(|root| root.as_os_str()).collect();
    let defines =
        vec![("CMAKE_C_COMPILER", icx), ("CMAKE_PREFIX_PATH", prefixes.join(";".as_ref()).into())];
    // What setvars.sh would set, and projects and Intel's own CMake packages look for.
    let mut env = vec![("CMPLR_ROOT", root.into())];
    let top = root.parent().filter(|dir| dir.ends_with("compiler")).and_then(Path::parent);
    env.push(("ONEAPI_ROOT", top.unwrap_or(root).into()));
    let mkl = roots.iter().find(|root| root.ends_with("mkl/latest"));
    env.extend(mkl.map(|root| ("MKLROOT", root.into())));
    Setup { language: "CXX", program, defines, env, ..Setup::default() }
}

/// A project calls `xcrun metal` itself, which `DEVELOPER_DIR` leads to this Xcode.
fn xcode(developer: &Path, clang: &Path, sdk: &Path) -> Setup {
    let defines = vec![
        ("CMAKE_C_COMPILER", clang.into()),
        ("CMAKE_OSX_SYSROOT", sdk.into()),
        ("CMAKE_OSX_ARCHITECTURES", "arm64".into()),
        // CMake's default is the builder's own macOS.
        ("CMAKE_OSX_DEPLOYMENT_TARGET", "13.3".into()),
        // A change would break a file's signature, so the bundler cannot mend these afterwards.
        ("CMAKE_INSTALL_RPATH", "@loader_path;@loader_path/../lib".into()),
        ("CMAKE_BUILD_WITH_INSTALL_RPATH", "ON".into()),
    ];
    let (program, env) =
        (clang.with_file_name("clang++"), vec![("DEVELOPER_DIR", developer.into())]);
    Setup { language: "CXX", program, defines, env, ..Setup::default() }
}

/// The clang that hipcc would call, with what hipcc would tell it.
fn behind_hipcc(hipcc: &Compiler, root: &Path) -> Result<Setup> {
    let text = hipcc.dry_run()?;
    let command = dry_run_commands(&text).into_iter().next().unwrap_or_default();
    let bitcode = command.iter().find(|arg| arg.ends_with(".bc")).map(Path::new);
    let (clang, bitcode) =
        command.first().zip(bitcode.and_then(Path::parent)).with_context(|| {
            format!(
                "{} does not say where its clang and device libraries are",
                hipcc.program.display()
            )
        })?;
    let version = text.split_whitespace().find(|word| word.starts_with("--hip-version="));
    Ok(rocm(clang.as_ref(), root, bitcode, version.map(OsString::from).into_iter().collect()))
}
