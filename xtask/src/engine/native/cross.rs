//! What the locked GCC means for CMake: a build for Windows, for Arm, or for an old glibc.
//!
//! These are cache variables and no toolchain file, so that the matrix can override each one.

use std::ffi::OsString;

use fatship_gpu::Platform;

use crate::toolchain::host::gcc::Gcc;

/// The help for a dependency that CMake does not find.
pub const HIDDEN_LIBRARIES_HELP: &str = "this package is built for another system, so CMake does not see this machine's libraries: name a folder that has them in CMAKE_PREFIX_PATH, or for a glibc floor keep this machine's compiler with `CMAKE_CXX_COMPILER: c++` under `defines`";

const LINKER_FLAGS: [&str; 3] = [
    "CMAKE_EXE_LINKER_FLAGS_INIT",
    "CMAKE_MODULE_LINKER_FLAGS_INIT",
    "CMAKE_SHARED_LINKER_FLAGS_INIT",
];

/// The variables that make CMake build with this GCC, and for its system.
pub fn defines(gcc: &Gcc) -> Vec<(String, OsString)> {
    let mut programs = vec![
        ("CMAKE_C_COMPILER", "gcc"),
        ("CMAKE_CXX_COMPILER", "g++"),
        ("CMAKE_AR", "ar"),
        ("CMAKE_RANLIB", "ranlib"),
        ("CMAKE_STRIP", "strip"),
    ];
    let mut words = vec![
        ("CMAKE_FIND_ROOT_PATH_MODE_PROGRAM", "NEVER"),
        ("CMAKE_FIND_ROOT_PATH_MODE_LIBRARY", "ONLY"),
        ("CMAKE_FIND_ROOT_PATH_MODE_INCLUDE", "ONLY"),
        ("CMAKE_FIND_ROOT_PATH_MODE_PACKAGE", "ONLY"),
    ];
    match gcc.platform {
        // With no system named, CMake still runs the programs that it tries.
        _ if gcc.is_native() => {}
        Platform::WindowsX86_64 => {
            words.extend([("CMAKE_SYSTEM_NAME", "Windows"), ("CMAKE_SYSTEM_PROCESSOR", "AMD64")]);
            programs.push(("CMAKE_RC_COMPILER", "windres"));
            // As `LDFLAGS`, they would also reach a generator that the project builds for this machine.
            words.extend(LINKER_FLAGS.map(|name| (name, linker_flags(gcc))));
        }
        _ => words.extend([("CMAKE_SYSTEM_NAME", "Linux"), ("CMAKE_SYSTEM_PROCESSOR", "aarch64")]),
    }
    let mut defines = Vec::new();
    for (name, program) in programs {
        defines.push((name.into(), gcc.program(program).into()));
    }
    for (name, word) in words {
        defines.push((name.into(), word.into()));
    }
    defines
}

pub fn linker_flags(gcc: &Gcc) -> &'static str {
    if gcc.is_for_windows() {
        // The time of linking would make each build's bytes differ.
        "-Wl,--no-insert-timestamp"
    } else {
        // An SDK's libraries import the GPU driver's, which the sysroot does not have.
        "-Wl,--allow-shlib-undefined"
    }
}
