//! Some of ggml's GPU sources as a CMake project, which is built and timed with any launcher.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatship_packaging::Digest;
use object::{Object, ObjectSection};

use crate::measure::{Time, command, cores, time, write};

/// Each HIP source has its own `-cuid`, the same on both sides, so that the objects can be compared.
/// The prefix map is the one that `fatship build` gives.
const LISTS: &str = r#"cmake_minimum_required(VERSION 3.21)
project(bench LANGUAGES CXX ${LANGUAGE})
list(TRANSFORM SOURCES PREPEND ggml/src/ggml-cuda/)
add_library(kernels SHARED ${SOURCES})
target_include_directories(kernels PRIVATE ggml/include ggml/src)
target_compile_definitions(kernels PRIVATE GGML_USE_CUDA)
set_target_properties(kernels PROPERTIES ${LANGUAGE}_STANDARD 17)
if(LANGUAGE STREQUAL HIP)
  foreach(source IN LISTS SOURCES)
    get_filename_component(name "${source}" NAME_WE)
    set_source_files_properties("${source}" PROPERTIES LANGUAGE HIP COMPILE_OPTIONS "-cuid=${name}")
  endforeach()
  target_compile_definitions(kernels PRIVATE GGML_USE_HIP GGML_HIP_NO_VMM __HIP_PLATFORM_AMD__)
  target_compile_options(kernels PRIVATE "-ffile-prefix-map=${CMAKE_SOURCE_DIR}=/source")
endif()
"#;

/// One user's copy of the project, with that user's home folder and caches.
pub struct Project {
    pub dir: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

/// What to build.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// `HIP` or `CUDA`.
    pub language: &'a str,
    pub sources: &'a [String],
    pub archs: &'a str,
}

/// The seconds that a build took, and what it made.
pub struct Built {
    pub configure: f64,
    /// With `zip` and `sha256sum`.
    pub build: f64,
    /// The CPU time of that step.
    pub cpu: f64,
    library: PathBuf,
}

pub fn ggml_folder() -> Result<PathBuf> {
    let folder = std::env::var_os("FATSHIP_BENCH_GGML");
    Ok(folder.context("set FATSHIP_BENCH_GGML to llama.cpp's ggml folder")?.into())
}

/// The first of ggml's GPU sources, by name.
pub fn first_sources(count: usize) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(ggml_folder()?.join("src/ggml-cuda"))? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".cu")));
    }
    names.sort();
    names.truncate(count);
    Ok(names)
}

impl Project {
    pub fn new(dir: PathBuf) -> Result<Self> {
        write(dir.join("source/CMakeLists.txt"), LISTS)?;
        time(command(&dir, "cp", &["-RH"]).arg(ggml_folder()?).arg("source/ggml"))?;
        // `fatship build` tells its launchers the same.
        let jobs = ("FATSHIP_LAUNCH_JOBS", cores().to_string().into());
        Ok(Self { variables: vec![("HOME", dir.clone().into()), jobs], dir })
    }

    /// Configures and builds a tree. `launcher` is a CMake list.
    pub fn build(&self, tree: &str, launcher: &str, selection: Selection) -> Result<Built> {
        let Selection { language, sources, archs } = selection;
        let defines = [
            format!("-DLANGUAGE={language}"),
            format!("-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}"),
            format!("-DCMAKE_{language}_ARCHITECTURES={archs}"),
            format!("-DSOURCES={}", sources.join(";")),
        ];
        let options = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-S", "source", "-B", tree];
        let configure = self.run(command(&self.dir, "cmake", &options).args(defines))?.wall;
        let steps = format!(
            "cd {tree} && ninja -j{} && zip -q kernels.zip libkernels.so && sha256sum kernels.zip",
            cores()
        );
        let mut shell = command(&self.dir, "sh", &["-c", &steps]);
        let Time { wall: build, children: cpu } =
            self.run(shell.env("CCACHE_BASEDIR", self.dir.join(tree)))?;
        Ok(Built { configure, build, cpu, library: self.dir.join(tree).join("libkernels.so") })
    }

    fn run(&self, command: &mut std::process::Command) -> Result<Time> {
        time(command.envs(self.variables.iter().cloned()))
    }
}

impl Built {
    /// Fails unless the library loads, and has the other's device code byte for byte.
    pub fn check_against(&self, other: &Self) -> Result<()> {
        ensure!(
            device_code(&self.library)? == device_code(&other.library)?,
            "the device code differs"
        );
        // The rest of ggml is not linked in, so its functions stay unbound. A loader that fails only warns.
        let mut cat = command(Path::new("/"), "cat", &["/proc/self/maps"]);
        let loaded = cat.env("LD_PRELOAD", &self.library).output()?;
        ensure!(
            String::from_utf8_lossy(&loaded.stdout).contains("libkernels.so"),
            "it does not load: {}",
            String::from_utf8_lossy(&loaded.stderr)
        );
        Ok(())
    }
}

fn device_code(library: &Path) -> Result<Digest> {
    let bytes = fs_err::read(library)?;
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    Ok(Digest::of(file.section_by_name(".hip_fatbin").context("no device code")?.data()?))
}
