//! The planner, by tables. Nothing here starts a program or reads a file of the user's.

use fatship_gpu::{Meaning, Platform, join};

use super::{Package, Selection, plan};
use crate::matrix::Matrix;
use crate::term::{Problem, Problems};

const HEAD: &str = "schema: 1\nproduct: { name: demo, version: 1.0.0 }\n";

const SMALL: &str = r#"toolchains:
  llvm: { kind: llvm, version: "22" }
  cuda12: { kind: cuda, version: "12.9" }
  cuda13: { kind: cuda, version: "13.0" }
components:
  core: { sources: [k/*.hip], required: true }
variants:
  rdna2: { backend: hip, archs: [gfx1030, gfx1031] }
  cuda12: { backend: cuda, toolchain: cuda12, archs: [sm_61, sm_86] }
  cuda13: { backend: cuda, toolchain: cuda13, archs: [sm_120] }
"#;

const CK: &str = r#"toolchains:
  llvm: { kind: llvm, version: "22" }
components:
  core: { sources: [k/*.hip], required: true }
  ck-gemm:
    sources: [ck/*.hip]
    define: USE_CK_GEMM
    libraries: [libck.so]
    exclude: { gfx1250: CK has no gfx1250 support, gfx906: CK needs matrix cores }
variants:
  cdna: { backend: hip, archs: [gfx942, gfx1250] }
"#;

fn matrix(body: &str) -> Matrix {
    Matrix::for_test(&format!("{HEAD}{body}"))
}

fn own_matrix() -> Matrix {
    Matrix::for_test(
        &std::fs::read_to_string(crate::util::generated::root().join("matrix.yaml")).unwrap(),
    )
}

/// What `--arch LIST` selects on Linux. An empty list selects every variant.
fn select(matrix: &Matrix, list: &str) -> Selection {
    let (entries, errors) = matrix.catalog.parse_list(list);
    assert!(errors.is_empty(), "{list}");
    let mut selection = Selection { host: Some(Platform::LinuxX86_64), ..Selection::default() };
    for entry in entries {
        let Meaning::Archs(archs) = entry.meaning else { panic!("{list}") };
        selection.archs.extend(archs);
    }
    selection
}

fn packages<'a>(matrix: &'a Matrix, selection: &Selection) -> Vec<Package<'a>> {
    let (plan, problems) = plan(matrix, selection);
    assert_eq!(problems, Vec::<Problem>::new());
    plan.packages
}

fn first<'a>(matrix: &'a Matrix, archs: &str) -> Package<'a> {
    packages(matrix, &select(matrix, archs)).remove(0)
}

#[track_caller]
fn assert_refused(matrix: &Matrix, selection: &Selection, phrases: &[&str]) {
    let text = Problems::list(plan(matrix, selection).1).in_one_line();
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}

/// The components that are on, each with its archs.
fn enabled(package: &Package) -> String {
    let on = package.components.iter().filter(|decision| decision.enabled);
    let each: Vec<String> =
        on.map(|decision| format!("{}: {}", decision.name, join(&decision.archs))).collect();
    each.join("; ")
}

#[test]
fn a_component_with_no_arch_left_goes_off_whole() {
    let matrix = matrix(CK);
    for archs in ["gfx1250", "gfx1250:xnack-", "gfx1250,gfx906"] {
        let package = first(&matrix, archs);
        let ck = &package.components[1];
        assert!(package.defines.is_empty() && package.libraries.is_empty(), "{archs}");
        assert!(ck.sources.is_empty() && ck.archs.is_empty(), "{archs}");
        assert_eq!(ck.dropped.len(), archs.split(',').count());
    }
}

#[test]
fn a_required_component_cannot_go_off() {
    let required = matrix(&CK.replace("define:", "required: true\n    define:"));
    for archs in ["gfx1250", "gfx942,gfx1250"] {
        let phrases = ["`ck-gemm` is required", "gfx1250 (CK has no gfx1250 support)"];
        assert_refused(&required, &select(&required, archs), &phrases);
    }
    let falls_back =
        matrix(&CK.replace("define:", "required: true\n    fallback: core\n    define:"));
    assert_eq!(
        enabled(&first(&falls_back, "gfx942,gfx1250")),
        "core: gfx942, gfx1250; ck-gemm: gfx942"
    );
    assert_refused(&falls_back, &select(&falls_back, "gfx1250"), &["`ck-gemm` is required"]);
}

#[test]
fn an_exclusion_also_drops_the_generic_target_that_would_reach_the_arch() {
    let matrix = matrix(CK);
    let package = first(&matrix, "gfx900,gfx9-generic");
    let reason = &package.components[1].dropped[0].reason;
    assert_eq!(reason, "it would also run on gfx906: CK needs matrix cores");
}

#[test]
fn an_advertised_series_must_be_covered() {
    let advertising = |archs: &str| {
        matrix(&SMALL.replace("gfx1031] }", &format!("{archs}], advertises: [RX 6000] }}")))
    };
    let short = advertising("gfx1031");
    let phrases = ["gfx1032 (RX 6600,", "gfx1034 (RX 6400,", "add gfx1032, gfx1034 to its `archs`"];
    assert_refused(&short, &Selection::default(), &phrases);
    assert_eq!(first(&short, "RX 6600").name, "linux-x86_64-hip-gfx1032");
    assert_eq!(packages(&advertising("gfx1031, gfx1032, gfx1034"), &Selection::default()).len(), 3);
}

#[test]
fn an_arch_beyond_the_toolchain_names_the_one_that_can() {
    let body = SMALL.replace("sm_61, sm_86", "sm_110").replace("[sm_120]", "[sm_61]");
    let matrix = matrix(&body.replace("\"22\"", "\"20\""));
    let phrases = [
        "`cuda12` (cuda 12.9) cannot compile for sm_110",
        "toolchain `cuda13` (cuda 13.0) can",
        "sm_61 needs CUDA 8.0 to 12.9; toolchain `cuda12` (cuda 12.9) can",
    ];
    assert_refused(&matrix, &Selection::default(), &phrases);
    assert_refused(&matrix, &select(&matrix, "gfx1250"), &["gfx1250 needs LLVM 21 or newer"]);
    let other = Selection {
        variants: vec!["cuda13".into()],
        toolchains: vec!["cuda12".into()],
        ..Selection::default()
    };
    assert_eq!(packages(&matrix, &other)[0].toolchain.unwrap().name, "cuda12");
}

#[test]
fn archs_make_one_package_for_each_backend_with_the_closest_variants_settings() {
    let matrix = matrix(SMALL);
    let both = Selection {
        platforms: vec![Platform::WindowsX86_64],
        ..select(&matrix, "RTX 5090, RX 6600")
    };
    let names = join(packages(&matrix, &both).iter().map(|package| &package.name));
    assert_eq!(names, "windows-x86_64-hip-gfx1032, windows-x86_64-cuda-sm_120");
    for (archs, toolchain) in [
        ("sm_120", "cuda13"),
        ("sm_103", "cuda13"),
        ("sm_75", "cuda12"),
        ("sm_61,sm_120,sm_121", "cuda12"),
    ] {
        assert_eq!(first(&matrix, archs).toolchain.unwrap().name, toolchain, "{archs}");
    }
}

#[test]
fn a_matrix_can_declare_an_arch() {
    let body = SMALL.replace("required: true", "needs: fp8");
    let matrix = matrix(&format!(
        "{body}catalog:\n  gfx1299: {{ like: gfx1201, cards: {{ RX 99000: RX 99070 }} }}\n"
    ));
    assert_eq!(enabled(&first(&matrix, "RX 99070")), "core: gfx1299");
}

#[test]
fn numbers_in_the_matrix_keep_their_text() {
    let matrix = matrix(
        "toolchains:
  rocm: { kind: rocm, version: 7.10 }
  cuda: { kind: cuda, version: 13.0 }
components:
  core: { sources: k/*.hip }
  new: { sources: k/*.hip, min_toolchain: { gfx942: 7.9, gfx950: 7.14 } }
variants:
  nv: { backend: cuda, archs: [8.0, 12.0, 86] }
  amd: { backend: hip, archs: [gfx942, gfx950] }
",
    );
    let packages = packages(&matrix, &Selection::default());
    assert_eq!(join(&packages[0].archs), "sm_80, sm_86, sm_120, compute_86");
    let new = &packages[1].components[1];
    assert_eq!(join(&new.archs), "gfx942");
    assert_eq!(
        new.dropped[0].reason,
        "needs version 7.14 or newer of toolchain `rocm` (rocm 7.10)"
    );
}

#[test]
fn archs_that_match_the_same_device_cannot_share_a_package() {
    for (from, to) in
        [("gfx1030, gfx1031", "gfx90a, 'gfx90a:xnack+'"), ("[sm_120]", "[sm_120, sm_120f]")]
    {
        assert_refused(
            &matrix(&SMALL.replace(from, to)),
            &Selection::default(),
            &["cannot be in one package"],
        );
    }
}

#[test]
fn each_kind_of_engine_builds_on_its_own_hosts() {
    const LINUX: Option<Platform> = Some(Platform::LinuxX86_64);
    const RUST: &str = "engine: { cargo: { package: a } }";
    const LOADER: &str = "engine: { cargo: { package: a, own_kernels: false } }";
    let needs_windows =
        "its engine needs a windows-x86_64 host, or CMAKE_TOOLCHAIN_FILE under `defines`";
    let no_compiler =
        "fatship has no compiler for vulkan kernels, and the engine does not compile its own";
    for (engine, variant, obstacle) in [
        ("", "backend: cuda, archs: sm_86", None),
        ("", "backend: cpu", Some("it has no device code, and the matrix has no engine")),
        ("engine: { prebuilt: out }", "backend: vulkan", None),
        (LOADER, "backend: cuda, archs: sm_86", None),
        (LOADER, "backend: vulkan", Some(no_compiler)),
        (RUST, "backend: cpu", None),
        (RUST, "backend: cuda, archs: sm_86", Some("its engine needs a windows-x86_64 host")),
        ("engine: { cmake: {} }", "backend: cpu", None),
        ("engine: { cmake: {} }", "backend: cuda, archs: sm_86", Some(needs_windows)),
        ("engine: { cmake: { defines: { CMAKE_TOOLCHAIN_FILE: a } } }", "backend: vulkan", None),
    ] {
        let matrix = matrix(&format!(
            "{engine}\ntoolchains: {{ cuda: {{ kind: cuda }} }}\nvariants: {{ v: {{ {variant}, platforms: windows-x86_64 }} }}"
        ));
        assert_eq!(
            first(&matrix, "").obstacle_on(LINUX).as_deref(),
            obstacle,
            "{engine} {variant}"
        );
    }
}

#[test]
fn our_own_matrix_gives_each_arch_its_components() {
    let matrix = own_matrix();
    assert_eq!(packages(&matrix, &Selection::default()).len(), 16);
    for (archs, components) in [
        ("gfx1250", "core: gfx1250; fp8: gfx1250"),
        ("gfx942,gfx1250", "core: gfx942, gfx1250; mfma: gfx942; fp8: gfx942, gfx1250"),
        ("gfx1151", "core: gfx1151; wmma-gfx11: gfx1151"),
        ("sm_75,sm_89", "core: sm_75, sm_89; mma-sm80: sm_89; fp8: sm_89"),
    ] {
        assert_eq!(enabled(&first(&matrix, archs)), components);
    }
}

#[test]
fn fp8_on_gfx11_is_refused_in_plain_words() {
    let matrix = own_matrix();
    let selection = Selection { require: vec!["fp8".into()], ..select(&matrix, "gfx1151") };
    assert_refused(&matrix, &selection, &["cannot be built for gfx1151 (no FP8 instructions)"]);
}

const SPLIT: &str = r#"engine: { prebuilt: "out/{package}" }
variants:
  nv: { backend: cuda, split: true, archs: [sm_89, sm_86, compute_89, compute_120], advertises: [RTX 40] }
  amd: { backend: hip, split: true, archs: ["gfx90a:xnack+", "gfx90a:xnack-"] }
"#;

/// Each package's name without its platform, and its archs.
fn names_and_archs(matrix: &Matrix, selection: &Selection) -> Vec<String> {
    let describe = |package: Package| {
        format!("{}: {}", package.name.trim_start_matches("linux-x86_64-"), join(&package.archs))
    };
    packages(matrix, selection).into_iter().map(describe).collect()
}

#[test]
fn a_split_variant_has_a_package_for_each_arch() {
    let mut found = names_and_archs(&matrix(SPLIT), &Selection::default());
    found.sort();
    let expected = [
        "cuda-nv-compute_120: compute_120",
        "cuda-nv-sm_86: sm_86",
        "cuda-nv-sm_89: sm_89, compute_89",
        "hip-amd-gfx90a_xnack-off: gfx90a:xnack-",
        "hip-amd-gfx90a_xnack-on: gfx90a:xnack+",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_part_of_a_split_variant_is_selected_by_its_name_or_its_arch() {
    let matrix = matrix(SPLIT);
    let by_name = Selection { variants: vec!["nv-sm_86".into()], ..Selection::default() };
    assert_eq!(names_and_archs(&matrix, &by_name), ["cuda-nv-sm_86: sm_86"]);

    let by_arch = select(&matrix, "sm_86,sm_75");
    assert_eq!(names_and_archs(&matrix, &by_arch), ["cuda-sm_75: sm_75", "cuda-sm_86: sm_86"]);
    assert_eq!(first(&matrix, "sm_86").placeholder_name, "linux-x86_64-cuda-nv-sm_86");
}

#[test]
fn a_split_variant_as_a_whole_must_cover_what_it_advertises() {
    let lacking = matrix(&SPLIT.replace("RTX 40", "RTX 20"));
    assert_refused(&lacking, &Selection::default(), &["variant `nv` advertises RTX 20"]);
}

#[test]
fn no_variant_may_have_the_name_of_a_part() {
    let clashing = matrix(&format!("{SPLIT}  nv-sm_86: {{ backend: cuda, archs: [sm_86] }}\n"));
    assert_refused(&clashing, &Selection::default(), &["`nv-sm_86` is also the name of a part"]);
}

const CARGO: &str = r#"engine:
  cargo:
    package: demo
    features: [log]
    env: { WHO: engine, ALL: "{archs} {arch_names} {compute_caps} {torch_archs} {arch_flags} {sdk}" }
    backends: { cuda: { features: [cuda, log], default_features: false, env: { WHO: backend } } }
    platforms: { windows-x86_64: { features: [win], env: { WHO: platform } } }
toolchains: { cuda: { kind: cuda, version: "12.9" }, rocm: { kind: rocm } }
variants:
  nv: { backend: cuda, platforms: [linux-x86_64, windows-x86_64], archs: [sm_86, sm_90a, compute_86] }
  amd: { backend: hip, archs: [gfx1030, gfx1032], cargo: { env: { WHO: "{variant}" } } }
"#;

#[test]
fn cargo_settings_stack_from_the_engine_to_the_variant() {
    let matrix = matrix(CARGO);
    let describe = |package: Package| {
        let cargo = package.cargo.unwrap();
        let features = join(cargo.features.iter().map(|feature| &feature.value));
        format!("{} {} [{features}]", cargo.env["WHO"], cargo.default_features)
    };
    let found: Vec<String> =
        packages(&matrix, &Selection::default()).into_iter().map(describe).collect();
    assert_eq!(
        found,
        ["backend false [log, cuda]", "platform false [log, cuda, win]", "amd true [log]"]
    );
}

#[test]
fn a_variable_gets_the_archs_in_each_tools_spelling() {
    let matrix = matrix(CARGO);
    let all = |archs| first(&matrix, archs).cargo.unwrap().env["ALL"].clone();
    assert_eq!(
        all("sm_86,compute_86,sm_90a"),
        "86-real;90a-real;86-virtual sm_86,sm_90a,compute_86 86,90a 8.6+PTX;9.0a \
         -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_90a,code=sm_90a \
         -gencode=arch=compute_86,code=compute_86 {sdk}"
    );
    assert_eq!(
        all("gfx1030,gfx1032"),
        "gfx1030;gfx1032 gfx1030,gfx1032  gfx1030;gfx1032 --offload-arch=gfx1030 --offload-arch=gfx1032 {sdk}"
    );
}

#[test]
fn a_cmake_define_gets_the_archs_as_a_cargo_variable_does() {
    let text = r#"engine: { cmake: { defines: { ARCH: "sm_{compute_cap}", ALL: "{arch_names}" } } }
toolchains: { cuda: { kind: cuda, version: "12.9" } }
variants: { nv: { backend: cuda, archs: [sm_86, sm_89] } }
"#;
    assert_refused(&matrix(text), &Selection::default(), &["stands for one arch"]);
    let split = matrix(&text.replace("backend: cuda,", "backend: cuda, split: true,"));
    let defines = first(&split, "sm_89").cmake.unwrap().defines;
    assert_eq!([&defines["ARCH"], &defines["ALL"]], ["sm_89", "sm_89"]);
}

#[test]
fn only_the_cxx_compiler_of_a_hip_package_can_be_hipcc() {
    let text = r#"engine: { cmake: { defines: { CMAKE_CXX_COMPILER: "{hipcc}" } } }
toolchains: { rocm: { kind: rocm } }
variants: { v: { backend: hip, archs: [gfx1032] } }
"#;
    for wrong in [text.replace("_CXX_", "_C_"), text.replace("hip, archs: [gfx1032]", "cpu")] {
        assert_refused(&matrix(&wrong), &Selection::default(), &["`{hipcc}` can only be"]);
    }
}

#[test]
fn the_placeholder_for_one_arch_needs_a_split_variant() {
    let text = CARGO.replace("[cuda, log]", "[\"sm{compute_cap}\"]");
    assert_refused(
        &matrix(&text),
        &Selection::default(),
        &["stands for one arch", "`split: true`"],
    );
    let split = matrix(&text.replace("backend: cuda,", "backend: cuda, split: true,"));
    assert_eq!(first(&split, "sm_86").cargo.unwrap().features[1].value, "sm86");
}

#[test]
fn a_rust_engine_gets_the_toolchain_only_if_it_compiles_the_kernels() {
    let takes_it =
        |text: &str| packages(&matrix(text), &Selection::default())[0].engine_takes_toolchain;
    let engine = "engine: { cargo: { package: demo } }\n";
    assert!(takes_it(CARGO));
    let data = "bundle: { data: k.fatbin }\n";
    assert!(takes_it(&format!("{CARGO}{data}")));
    let plain =
        "toolchains: { c: { kind: cuda } }\nvariants: { v: { backend: cuda, archs: sm_86 } }\n";
    assert!(takes_it(&format!("{engine}{plain}")));
    assert!(!takes_it(&format!("{engine}{plain}{data}")));
    assert!(!takes_it(&format!("{engine}{SMALL}")));
    assert!(takes_it(&format!("{}{SMALL}", engine.replace("demo", "demo, own_kernels: true"))));
    assert!(!takes_it(&format!("{engine}variants: {{ v: {{ backend: cpu }} }}")));
    assert!(takes_it(&format!("{engine}variants: {{ v: {{ backend: vulkan }} }}")));
}
