//! `fatship inspect` against the vendors' own tools, on files that fatship did not build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::harness::{Project, clang, member, run};
use crate::inspect::loose_sources;

type Counts = BTreeMap<String, usize>;

fn folder(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")).into()
}

fn counted<S: Into<String>>(archs: impl IntoIterator<Item = S>) -> Counts {
    let mut counts = Counts::new();
    archs.into_iter().for_each(|arch| *counts.entry(arch.into()).or_default() += 1);
    assert!(!counts.is_empty());
    counts
}

fn ours(report: &Value) -> Counts {
    counted(
        report["images"].as_array().unwrap().iter().map(|image| image["arch"].as_str().unwrap()),
    )
}

fn cuobjdump(file: &Path) -> Counts {
    let program = folder("FATSHIP_TEST_CUDA_BIN").join("cuobjdump");
    let list = run(program, &["-lelf", "-lptx", file.to_str().unwrap()]);
    counted(list.lines().map(|line| {
        let (sm, kind) = line.rsplit_once(".sm_").unwrap().1.split_once('.').unwrap();
        format!("{}_{sm}", if kind == "ptx" { "compute" } else { "sm" })
    }))
}

fn llvm_readobj(file: &Path) -> Counts {
    let list = run("llvm-readobj-22", &["--offloading", file.to_str().unwrap()]);
    let ids =
        list.lines().filter_map(|line| line.split_whitespace().next()?.split_once("amdhsa--"));
    counted(ids.map(|(_, arch)| arch))
}

/// The report on nvJPEG's wheel for a platform, and its library unpacked.
fn nvjpeg(project: &Project, platform: &str) -> (Value, PathBuf) {
    let wheels = fs::read_dir(folder("FATSHIP_TEST_WHEELS")).unwrap();
    let mut wheels = wheels.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    let wheel = wheels.find(|path| path.contains("nvjpeg") && path.contains(platform)).unwrap();
    let report = project.json(&["inspect", &wheel]);
    assert_eq!(report["partial"], json!([]));
    project.write("library", member(wheel.as_ref(), report["files"][0]["path"].as_str().unwrap()));
    (report, project.dir.join("library"))
}

#[test]
#[ignore = "needs cuobjdump in FATSHIP_TEST_CUDA_BIN and nvJPEG's wheels in FATSHIP_TEST_WHEELS"]
fn cuobjdump_agrees_on_nvidias_linux_wheel() {
    let project = loose_sources();
    let (report, library) = nvjpeg(&project, "manylinux");
    assert_eq!(ours(&report), cuobjdump(&library));
}

#[test]
#[ignore = "needs the same, and llvm-objcopy-22"]
fn cuobjdump_agrees_on_the_section_of_nvidias_windows_wheel() {
    // cuobjdump for Linux reads no DLL, so other tools move the section into an ELF object.
    let project = loose_sources();
    let (report, _) = nvjpeg(&project, "win_amd64");
    project.tool("llvm-objcopy-22", "--dump-section .nv_fatb=section library copy");
    project.tool(
        "objcopy",
        "-I binary -O elf64-x86-64 --rename-section .data=.nv_fatbin section moved.o",
    );
    assert_eq!(ours(&report), cuobjdump(&project.dir.join("moved.o")));
}

#[test]
#[ignore = "needs llvm-readobj-22, GNU time and Debian forky's rocBLAS under FATSHIP_TEST_FORKY"]
fn llvm_readobj_agrees_on_rocblas_which_is_read_in_little_memory() {
    let libraries = fs::read_dir(folder("FATSHIP_TEST_FORKY").join("usr/lib/x86_64-linux-gnu"));
    let mut libraries = libraries.unwrap().map(|entry| entry.unwrap().path());
    let library =
        libraries.find(|path| path.to_str().unwrap().contains("/librocblas.so.")).unwrap();
    let (project, path) = (loose_sources(), library.to_str().unwrap());
    assert_eq!(ours(&project.json(&["inspect", path])), llvm_readobj(&library));

    let peak = project.dir.join("peak");
    let fatship = env!("CARGO_BIN_EXE_fatship");
    run("/usr/bin/time", &["-f", "%M", "-o", peak.to_str().unwrap(), fatship, "inspect", path]);
    let kib: u64 = project.read("peak").trim().parse().unwrap();
    assert!(kib < 64_000, "{kib} KiB resident");
}

#[test]
#[ignore = "needs clang-22 with clang-tools-22, and llvm-readobj-22"]
fn every_layout_that_clangs_own_tools_write_is_read() {
    let project = loose_sources();
    let lld = clang().with_file_name("ld.lld");
    let compile = |source: &str, version: &str, flags: &str| {
        let common = "-x hip -O2 -nogpuinc -nogpulib -fPIC --offload-arch=gfx1030 --offload-arch=gfx90a:xnack-";
        let linker = format!("-B{}", lld.parent().unwrap().display());
        let version = format!("COMPRESSED_BUNDLE_FORMAT_VERSION={version}");
        project.tool(
            "env",
            &format!("{version} clang-22 {linker} {common} {flags} {source}.hip -o {source}.o"),
        );
    };
    for (version, flags, kind, role) in [
        ("3", "-c", "bundle", "loaded"),
        ("2", "-c --offload-compress", "ccob", "loaded"),
        ("3", "-c --offload-compress", "ccob", "loaded"),
        ("3", "-c --offload-compress --cuda-device-only", "ccob", "loaded"),
        ("3", "-c -fgpu-rdc", "bundle", "linker-input"),
        ("3", "-c -fgpu-rdc --offload-new-driver", "offload-binary", "linker-input"),
    ] {
        compile("a", version, flags);
        let report = project.json(&["inspect", "a.o"]);
        assert_eq!(ours(&report), counted(["gfx1030", "gfx90a:xnack-"]), "{flags}");
        let unit = &report["files"][0]["units"][0];
        assert_eq!(json!([unit["kind"], unit["role"]]), json!([kind, role]), "{flags}");
        let expected = if kind == "ccob" { version } else { "null" };
        assert_eq!(report["images"][0]["ccob_version"].to_string(), expected);
    }

    compile("a", "3", "-c --offload-compress");
    compile("b", "3", "-c --offload-arch=gfx1032");
    project.tool(&lld, "-shared a.o b.o -o mixed.so");
    assert_eq!(project.inspected("mixed.so"), "gfx90a:xnack- gfx1030 gfx1032 | gfx1032");
    assert_eq!(ours(&project.json(&["inspect", "b.o"])), llvm_readobj(&project.dir.join("b.o")));
}

#[test]
#[ignore = "needs llvm-readelf-22"]
fn llvm_readelf_agrees_on_a_kernel_that_spills() {
    let project = loose_sources();
    let source =
        "extern \"C\" __attribute__((global, amdgpu_num_vgpr(16))) void k(volatile float* x) {
        float v[64];
        for (int i = 0; i < 64; i++) v[i] = x[i];
        for (int i = 0; i < 64; i++) x[i] = v[63 - i];
    }";
    project.write("k.hip", source);
    let flags = "-x hip -O3 -nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output";
    project.tool(clang(), &format!("{flags} --offload-arch=gfx908 -c k.hip -o k.co"));
    let notes = project.tool("llvm-readelf-22", "--notes k.co");
    let kernel = project.json(&["inspect", "k.co", "--kernels"])["images"][0]["kernels"][0].take();
    assert!(kernel["vgpr_spills"].as_u64() > Some(0), "{kernel}");
    for (ours, theirs) in [
        ("scratch", ".private_segment_fixed_size:"),
        ("kernarg", ".kernarg_segment_size:"),
        ("max_workgroup", ".max_flat_workgroup_size:"),
        ("sgprs", ".sgpr_count:"),
        ("vgprs", ".vgpr_count:"),
        ("agprs", ".agpr_count:"),
        ("sgpr_spills", ".sgpr_spill_count:"),
        ("vgpr_spills", ".vgpr_spill_count:"),
    ] {
        let value = notes.split_once(theirs).unwrap().1.split_whitespace().next().unwrap();
        assert_eq!(kernel[ours].to_string(), value, "{ours}");
    }
}
