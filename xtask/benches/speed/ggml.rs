//! ggml's HIP sources in one CMake project, with `fatship launch` and with ccache as the launcher.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatship_packaging::Digest;
use object::{Object, ObjectSection};

use crate::measure::{FATSHIP, command, compare, cores, time, write};

/// Each side's best counts. On a shared machine one run can be a fifth slower than the next.
const ROUNDS: usize = 2;
const TWO: &str = "gfx1030;gfx1100";
const ELEVEN: &str =
    "gfx908;gfx90a;gfx942;gfx1030;gfx1031;gfx1100;gfx1101;gfx1102;gfx1151;gfx1200;gfx1201";

/// Each source has its own `-cuid`, the same on both sides, so that the objects can be compared.
const PROJECT: &str = r#"cmake_minimum_required(VERSION 3.21)
project(bench LANGUAGES CXX HIP)
file(GLOB sources "${GGML}/src/ggml-cuda/*.cu")
list(SUBLIST sources 0 ${COUNT} sources)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  set_source_files_properties("${source}" PROPERTIES LANGUAGE HIP COMPILE_OPTIONS "-cuid=${name}")
endforeach()
add_library(kernels SHARED ${sources})
target_include_directories(kernels PRIVATE "${GGML}/include" "${GGML}/src")
target_compile_definitions(kernels PRIVATE GGML_USE_HIP GGML_USE_CUDA GGML_HIP_NO_VMM __HIP_PLATFORM_AMD__)
set_target_properties(kernels PROPERTIES HIP_STANDARD 17)
"#;

pub fn two_archs(dir: &Path) -> Result<()> {
    let ggml = source()?;
    measure(dir, &ggml, 20, TWO, "gfx1201")?;
    let launcher = format!("{FATSHIP};launch;--verify");
    build(&dir.join("0"), "verified", &launcher, &ggml, 20, &format!("{TWO};gfx1201"))?;
    println!("  with --verify, each object equals the plain compiler's");
    Ok(())
}

pub fn eleven_archs(dir: &Path) -> Result<()> {
    measure(dir, &source()?, 4, ELEVEN, "gfx1032")
}

/// Also says which offload driver is measured, since the launcher's work differs between them.
fn source() -> Result<String> {
    let clang =
        std::env::var("HIPCXX").context("set HIPCXX to the clang++ of ROCm 6.1 or newer")?;
    let steps = ["-###", "-c", "-xhip", "--offload-arch=gfx1030", "/dev/null"];
    let steps = command(Path::new("."), &clang, &steps).output()?.stderr;
    let is_new = String::from_utf8_lossy(&steps).contains("clang-linker-wrapper");
    println!("  with clang's {} offload driver", if is_new { "new" } else { "old" });
    std::env::var("FATSHIP_BENCH_GGML").context("set FATSHIP_BENCH_GGML to llama.cpp's ggml folder")
}

fn measure(dir: &Path, ggml: &str, count: usize, archs: &str, added: &str) -> Result<()> {
    let rounds = (0..ROUNDS).map(|n| round(&dir.join(n.to_string()), ggml, count, archs, added));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    for (index, step) in ["cold".to_owned(), format!("adding {added}")].into_iter().enumerate() {
        let show = |what: &str, of: fn(&Built) -> f64| {
            let [ours, peer] = [0, 1].map(|side| {
                rounds.iter().map(|round| of(&round[index][side])).fold(f64::MAX, f64::min)
            });
            compare(what, ours, peer);
        };
        let what = format!("{count} sources, {} archs, {step}", archs.split(';').count());
        show(&what, |built| built.build);
        show("    with CMake's configure step", |built| built.build + built.configure);
    }
    println!("  each library loads, and its device code equals the plain compiler's byte for byte");
    Ok(())
}

/// Ours and the peer's, from empty caches and then with one more arch.
fn round(
    dir: &Path,
    ggml: &str,
    count: usize,
    archs: &str,
    added: &str,
) -> Result<[[Built; 2]; 2]> {
    write(dir.join("CMakeLists.txt"), PROJECT)?;
    let both = |step: &str, archs: &str| {
        let side =
            |name, launcher| build(dir, &format!("{name}-{step}"), launcher, ggml, count, archs);
        let launcher = format!("{FATSHIP};launch");
        let (ours, peer) = (side("ours", launcher.as_str())?, side("peer", "ccache")?);
        ensure!(
            device_code(&ours.library)? == device_code(&peer.library)?,
            "the device code differs"
        );
        // The rest of ggml is not linked in, so its functions stay unbound. A loader that fails only warns.
        let loaded =
            command(dir, "cat", &["/proc/self/maps"]).env("LD_PRELOAD", &ours.library).output()?;
        ensure!(
            String::from_utf8_lossy(&loaded.stdout).contains("libkernels.so"),
            "it does not load: {}",
            String::from_utf8_lossy(&loaded.stderr)
        );
        Ok([ours, peer])
    };
    Ok([both("cold", archs)?, both("more", &format!("{archs};{added}"))?])
}

struct Built {
    configure: f64,
    /// With `zip` and `sha256sum`.
    build: f64,
    library: PathBuf,
}

fn build(
    dir: &Path,
    tree: &str,
    launcher: &str,
    ggml: &str,
    count: usize,
    archs: &str,
) -> Result<Built> {
    let defines = [
        format!("-DCMAKE_HIP_COMPILER_LAUNCHER={launcher}"),
        format!("-DCMAKE_HIP_ARCHITECTURES={archs}"),
        format!("-DGGML={ggml}"),
        format!("-DCOUNT={count}"),
    ];
    let configure = time(
        command(dir, "cmake", &["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-B", tree]).args(defines),
    )?;
    let steps = format!(
        "cd {tree} && ninja -j{} && zip -q kernels.zip libkernels.so && sha256sum kernels.zip",
        cores()
    );
    let build = time(&mut command(dir, "sh", &["-c", &steps]))?;
    Ok(Built {
        configure: configure.wall,
        build: build.wall,
        library: dir.join(tree).join("libkernels.so"),
    })
}

fn device_code(library: &Path) -> Result<Digest> {
    let bytes = fs_err::read(library)?;
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    Ok(Digest::of(file.section_by_name(".hip_fatbin").context("no device code")?.data()?))
}
