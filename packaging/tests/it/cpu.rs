//! The CPU level that compile commands ask for.

use fatship_gpu::Platform;
use fatship_packaging::build::{CpuLevels, read_compile_commands};

/// The level, the source and the flag; empty for the baseline.
fn need(levels: &CpuLevels, dispatched: &[&str]) -> String {
    let dispatched: Vec<String> = dispatched.iter().map(ToString::to_string).collect();
    let need = levels.highest(Platform::LinuxX86_64, &dispatched);
    need.map(|need| format!("{} {} {}", need.level, need.source, need.flag)).unwrap_or_default()
}

fn of_lines(lines: &str) -> String {
    need(&CpuLevels::of_command_lines(lines), &[])
}

#[test]
fn each_compilers_flags_give_their_level() {
    for (flags, level) in [
        ("-O3 -m64 -mtune=znver4 -mfpmath=sse -msse2 -DX=-mavx2 -xc++", ""),
        ("-march=x86-64", ""),
        ("-msse4.2", "x86-64-v2"),
        ("-msse4", "x86-64-v2"),
        ("-mpopcnt", "x86-64-v2"),
        ("-march=nehalem", "x86-64-v2"),
        ("-mavx", "x86-64-v3"),
        ("-mavx2", "x86-64-v3"),
        ("-mfma", "x86-64-v3"),
        ("-mf16c", "x86-64-v3"),
        ("-mbmi2", "x86-64-v3"),
        ("-march=znver3", "x86-64-v3"),
        ("-mavx512vnni", "x86-64-v4"),
        ("-mamx-tile", "x86-64-v4"),
        ("-march=znver4", "x86-64-v4"),
        ("-march=a-cpu-of-next-year", "x86-64-v4"),
        ("-march=haswell -march=x86-64", ""),
        ("-mavx2 -march=x86-64", "x86-64-v3"),
        ("-mavx2 -mfma -mno-avx", "x86-64-v2"),
        ("-mno-avx2 -mavx2", "x86-64-v3"),
        ("-mno-avx512f -march=x86-64-v4", "x86-64-v3"),
        ("-mavx512bw -mno-avx512bw", "x86-64-v4"),
        ("-mavx512bw -mno-sse3", ""),
        ("/arch:SSE4.2", "x86-64-v2"),
        ("/arch:AVX2", "x86-64-v3"),
        ("-arch:AVX512", "x86-64-v4"),
        ("/clang:-mavx2", "x86-64-v3"),
        ("-xCORE-AVX2", "x86-64-v3"),
        ("-axCORE-AVX512", ""),
        ("-Xcompiler=-fPIC,-mavx2", "x86-64-v3"),
        ("-Xcompiler \"-Wall -mfma\"", "x86-64-v3"),
        ("-Xarch_host -mavx2", "x86-64-v3"),
        ("-Xarch_device -mavx2 -Xopenmp-target -march=gfx90a", ""),
    ] {
        let found = of_lines(&format!("cc {flags} -o a.o -c a.c"));
        assert_eq!(found.split(' ').next(), Some(level), "{flags}");
    }
}

#[test]
fn the_source_is_found_behind_launchers_quotes_and_shells() {
    for (line, source) in [
        ("fatship launch cc -mfma -mavx2 -MF a.c.o.d -o a.c.o -c /s/a.c", "/s/a.c"),
        (r#"cc -DNAME=\"x\" -mavx2 -o a.o -c "/my src/a.cpp""#, "/my src/a.cpp"),
        (r"cl.exe /nologo -mavx2 /Foa.obj -c C:\o'neil\a.cc", "C:/o'neil/a.cc"),
        ("cd /b && cc -c /s/plain.c && cc -c -mavx2 /s/a.c -o a.o", "/s/a.c"),
        (r#"cmd.exe /C "cd /D C:\b && "C:\my cc" -mavx2 -c "C:\my src\a.c"""#, "C:/my src/a.c"),
    ] {
        assert_eq!(of_lines(line), format!("x86-64-v3 {source} -mavx2"));
    }
}

#[test]
fn a_source_needs_its_lowest_level_and_a_build_its_highest_source() {
    let variants = "cc -mavx2 -c ops.c\ncc -c ops.c\ncc -mavx512f -c ops.c\n";
    assert_eq!(of_lines(variants), "");
    assert_eq!(of_lines(&variants.replace("cc -c", "cc -msse4.2 -c")), "x86-64-v2 ops.c -msse4.2");
    let only_in_one = format!("{variants}cc -msse3 -c a.c\ncc -mavx512f -c amx.c\n");
    assert_eq!(of_lines(&only_in_one), "x86-64-v4 amx.c -mavx512f");
    assert_eq!(of_lines("cmake -E copy in a.c\ncc -mavx2 -c a.c"), "x86-64-v3 a.c -mavx2");
}

#[test]
fn dispatched_sources_are_matched_by_the_end_of_their_path() {
    let levels = CpuLevels::of_command_lines("cc -mavx2 -c /src/simd/x86/dot_avx2.c");
    for pattern in ["dot_avx2.c", "*_avx2.c", "x86/*", "simd/**", "./simd/**/x86/*.c"] {
        assert_eq!(need(&levels, &[pattern]), "", "{pattern}");
    }
    for pattern in ["avx2.c", "simd/*", "dot_avx2", "dot.avx2.c", "("] {
        assert_ne!(need(&levels, &[pattern]), "", "{pattern}");
    }
}

#[test]
fn a_record_tells_sources_of_one_name_apart_by_their_folder() {
    let record = r#"[
        {"directory": "/a", "file": "x.c", "command": "cc -c x.c"},
        {"directory": "/b", "file": "x.c", "arguments": ["cc", "-mavx2", "-c", "x.c"]}
    ]"#;
    let levels = read_compile_commands("it", record.as_bytes()).unwrap();
    assert_eq!(need(&levels, &[]), "x86-64-v3 /b/x.c -mavx2");
}

#[test]
fn an_arm_build_has_no_level() {
    let levels = CpuLevels::of_command_lines("cc -march=armv8.2-a+dotprod -c a.c");
    assert_eq!(levels.highest(Platform::LinuxAarch64, &[]), None);
}
