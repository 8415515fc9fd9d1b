//! `fatship init`: what it writes must build.

mod shapes;

use std::fs;

use serde_json::Value;

use crate::harness::{Project, files, manifest, named, words};

/// A folder with nothing but the repository's lock, so that no toolchain is solved again.
fn empty(name: &str) -> Project {
    let project = Project::in_folder(name, "");
    fs::remove_file(project.dir.join("matrix.yaml")).unwrap();
    ["k", "include"].iter().for_each(|dir| fs::remove_dir_all(project.dir.join(dir)).unwrap());
    project
}

/// Selects Linux alone, so that a test that is not about Windows needs no cross-compiler.
#[cfg(target_os = "linux")]
const LINUX: [&str; 2] = ["--platform", "linux-x86_64"];

fn cmake(lists: &str) -> Project {
    let project = empty("project");
    project.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.21)\n{lists}"));
    project.add_lock_of("llama-cpp");
    project
}

fn planned(project: &Project, variant: &str) -> Value {
    let plan = project.json(&["plan", "--variant", variant]);
    plan["packages"][0].clone()
}

#[test]
#[ignore = "slow: builds every package of a new project"]
fn an_empty_folder_gets_a_kernel_that_builds_for_both_vendors() {
    let project = empty("My Engine: ü");
    assert!(project.run(&["init"]).ok().stdout.contains("fatship build --arch gfx1032"));
    let archive = project.archive(&["--arch", "gfx1032"]);
    assert_eq!(files(&archive), "kernels/main/saxpy.hipfb");
    assert_eq!(manifest(&archive)["product"]["name"], "my-engine");
    let all = project.json(&["build"]);
    assert_eq!(
        words(&named(&all["packages"], "windows-x86_64-cuda-rtx")["archs"]),
        "sm_75 sm_86 sm_89 compute_89"
    );

    project.edit(
        "matrix.yaml",
        "  # fast:\n  #   sources: [kernels/fast/*.hip]\n  #   needs",
        "  fast:\n    sources: [kernels/*.hip]\n    needs",
    );
    assert_eq!(named(&planned(&project, "rdna2")["components"], "fast")["enabled"], false);
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let project = empty("project");
    project.write("new/kernels/saxpy.hip", "mine").write("new/.gitignore", "mine");
    let written = project.json(&["init", "new", "--name", "null"])["written"].clone();
    assert_eq!(words(&written).replace('\\', "/"), "new/matrix.yaml");
    assert_eq!(
        [project.read("new/kernels/saxpy.hip"), project.read("new/.gitignore")],
        ["mine"; 2]
    );
    project.run(&["plan", "--matrix", "new/matrix.yaml"]).ok();
    project.run(&["init", "new"]).fails(&["matrix.yaml exists already"]);
    project.write("matrix.yml", "").run(&["init"]).fails(&["matrix.yml exists already"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: builds with CMake and nvcc"]
fn a_cuda_project_with_a_switch_and_no_install_rule_builds() {
    let project = cmake(
        r#"project(Solver VERSION 2.1 LANGUAGES C)
option(SOLVER_GPU "" OFF)
option(SOLVER_NATIVE "" ON)
set(SOLVER_ARCHS "75-real;86" CACHE STRING "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(SOLVER_NATIVE)
  add_compile_options(-march=native)
endif()
add_executable(tool main.c)
add_executable(${PROJECT_NAME} main.c)
if(SOLVER_GPU)
  add_subdirectory(gpu)
endif()
"#,
    );
    let gpu = "set(CMAKE_CUDA_ARCHITECTURES ${SOLVER_ARCHS})\nenable_language(CUDA)\nadd_library(kernels SHARED k.cu)\n";
    project.write("main.c", "int main(void) { return 0; }").write("LICENSE", "terms");
    project
        .write("gpu/CMakeLists.txt", gpu)
        .write("gpu/k.cu", "__global__ void k(float* x) { *x = 1; }");
    project.run(&["init"]).ok();

    let built = project.json(&[&["build"][..], &LINUX].concat());
    let package = |name| named(&built["packages"], name);
    let (cuda, cpu) = (package("linux-x86_64-cuda-nvidia"), package("linux-x86_64-cpu-plain"));
    assert_eq!(words(&cuda["archs"]), "sm_75 sm_86 compute_86");
    let [cuda, cpu] =
        [cuda, cpu].map(|package| std::path::Path::new(package["archive"].as_str().unwrap()));
    // The compiler's runtime libraries and their licences come after the project's own files.
    assert!(files(cuda).starts_with("bin/Solver bin/tool gpu/libkernels.so "), "{}", files(cuda));
    assert_eq!(files(cpu), "bin/Solver bin/tool licenses/solver/LICENSE");
    assert_eq!(
        [&manifest(cpu)["product"]["version"], &manifest(cpu)["engine"]["path"]],
        ["2.1", "bin/Solver"]
    );

    // CMake's trial compile is slow, and has passed once already.
    project.write("gpu/CMakeLists.txt", format!("set(CMAKE_CUDA_COMPILER_FORCED ON)\n{gpu}"));
    assert_eq!(words(&manifest(&project.archive(&["--arch", "sm_61"]))["archs"]), "sm_61");
}

#[test]
#[ignore = "needs Debian 12's hipcc"]
fn a_hip_project_builds_for_its_own_archs_and_for_gfx1032() {
    let project = cmake(
        "if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES gfx906 gfx1030)
endif()
project(demo VERSION 1.0 LANGUAGES CXX HIP)
add_executable(demo k.hip)
install(TARGETS demo RUNTIME DESTINATION tools)
",
    );
    project.write(
        "k.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { *x = 1; }\nint main() {}",
    );
    assert_eq!(
        words(&project.json(&["init"])["notes"]),
        "no package is tested until you fill in `smoke`"
    );
    // Debian's ROCm is for this system alone, and its runtime belongs to the system.
    project
        .edit("matrix.yaml", ", windows-x86_64]", "]")
        .edit("matrix.yaml", "hip_runtime: bundled", "hip_runtime: system")
        .edit("matrix.yaml", "glibc: \"2.28\"", "glibc: \"2.36\"");
    let own = manifest(&project.archive(&[]));
    assert_eq!(
        (words(&own["archs"]), &own["engine"]["path"]),
        ("gfx906 gfx1030".into(), &"tools/demo".into())
    );
    assert_eq!(words(&manifest(&project.archive(&["--arch", "gfx1032"]))["archs"]), "gfx1032");
    project.run(&["ci", "generate"]).ok();
    project.run(&["audit", "dist"]).fails(&["holds archives"]);

    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    assert_eq!(project.read("keys/.gitignore"), "/fatship.key\n/.fatship-tmp*\n");
    let release = project.run(&["release", "--key", "keys/fatship.key", "--to", "site"]);
    release.ok().says(&["imports libamdhip64.so.5"]);
    let pick = ["pick", "--feed", "site", "--key", "keys/fatship.pub", "--gpu", "gfx1030"];
    let pick = |runtime| project.run(&[&pick[..], &["--runtime", runtime]].concat());
    pick("5.2").ok();
    pick("4.5").fails(&["5.0"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: installs the locked GCC"]
fn a_define_that_the_project_does_not_read_is_named() {
    let project = cmake("project(app C)\noption(APP_NATIVE \"\" ON)\nadd_executable(app m.c)");
    project.write("m.c", "int main(void) { return 0; }").run(&["init"]).ok();
    let build = [&["build"][..], &LINUX].concat();
    assert!(!project.run(&build).ok().stderr.contains("warning"));
    project.edit("matrix.yaml", "APP_NATIVE", "APP_NATVIE");
    project.run(&build).ok().says(&["does not read APP_NATVIE for"]);
}

#[test]
fn backends_behind_a_function_and_lists_in_presets_are_found() {
    let project = cmake(
        "project(ggml C CXX)
option(GGML_HIP \"\" OFF)
option(GGML_HIP_GRAPHS \"\" ON)
option(GGML_CUDA \"\" OFF)
function(add_backend name)
  string(TOUPPER GGML_${name} switch)
  if(${switch})
    add_subdirectory(ggml-${name})
  endif()
endfunction()
add_backend(hip)
add_backend(cuda)
",
    );
    project.write(
        "ggml-hip/CMakeLists.txt",
        "FIND_PACKAGE(hip REQUIRED)\r\nfind_package(rocblas)\r\n",
    );
    let cuda = "enable_language(CUDA)\nset(CMAKE_CUDA_ARCHITECTURES native)\nlist(APPEND CMAKE_CUDA_ARCHITECTURES 35-real 120-real 120f-real)\ntarget_link_libraries(a CUDA::cublas)";
    project.write("ggml-cuda/CMakeLists.txt", cuda);
    let presets = r#"{"configurePresets": [{"cacheVariables": {"AMDGPU_TARGETS": "gfx90a:xnack-;gfx1100;gfx9999"}}]}"#;
    project.write("CMakePresets.json", format!("\u{feff}{presets}"));
    project.run(&["init"]).ok().says(&[
        "CMakePresets.json: left out",
        "gfx9999",
        "ggml-cuda/CMakeLists.txt:3: left out",
    ]);

    let [hip, cuda, cpu] = ["amd", "nvidia", "plain"].map(|variant| planned(&project, variant));
    assert_eq!([words(&hip["archs"]), words(&cuda["archs"])], ["gfx90a:xnack- gfx1100", "sm_120"]);
    let switches = |package: &Value| {
        ["GGML_HIP", "GGML_CUDA"].map(|name| package["cmake"]["defines"][name] == "ON")
    };
    assert_eq!([&hip, &cuda, &cpu].map(switches), [[true, false], [false, true], [false, false]]);
    assert_eq!(hip["cmake"]["defines"]["CMAKE_CXX_COMPILER"], "{compiler}");
    let matrix = project.read("matrix.yaml");
    assert!(
        matrix.contains("libraries: [rocblas]") && matrix.contains("libraries: [cublas]"),
        "{matrix}"
    );
}

#[test]
fn a_list_that_cannot_be_overridden_is_named_and_odd_text_stays_text() {
    let project = cmake(
        "project(\"a: b\" HIP)\nset(CMAKE_HIP_ARCHITECTURES gfx1030)\nadd_executable(\"x], y {{ 1 }}\n#\" k.hip)\ninclude(CMakeLists.txt)\nendif()",
    );
    project
        .run(&["init"])
        .ok()
        .says(&["CMakeLists.txt:3 sets the hip archs whatever CMake is told"]);
    assert_eq!(words(&planned(&project, "amd")["archs"]), "gfx1030");

    let deep = cmake("add_subdirectory(a)");
    for n in 1..40 {
        deep.write(&format!("{}CMakeLists.txt", "a/".repeat(n)), "add_subdirectory(a)");
    }
    deep.run(&["init"]).fails(&["32 levels"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: builds several CMake projects"]
fn the_program_ships_whatever_surrounds_it() {
    const APP: &str = "add_executable(app m.c)\n";
    let cases = [
(format!("set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ..)\n{APP}"), "app"),
(format!("{APP}set_target_properties(app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${{CMAKE_SOURCE_DIR}}/bin)"), "app"),
("execute_process(COMMAND echo 7 OUTPUT_VARIABLE N OUTPUT_STRIP_TRAILING_WHITESPACE)\nadd_executable(app-${N} m.c)".into(), "app-7"),
(format!("{APP}add_library(k SHARED m.c)\ntarget_link_libraries(app k)\ninstall(TARGETS app)"), "app libk.so"),
        (format!("{APP}add_subdirectory(vendored)"), "app vendored/tool"),
        (format!("{APP}add_subdirectory(vendored EXCLUDE_FROM_ALL)"), "app"),
        (format!("{APP}option(PUT \"\" OFF)\nif(PUT)\ninstall(TARGETS app)\nendif()"), "app"),
        (format!("{APP}install(TARGETS app RUNTIME LIBRARY DESTINATION lib)"), "bin/app"),
        (format!("if(WIN32)\nadd_executable(w m.c)\nelseif(NOT APPLE)\n{APP}endif()"), "app"),
        (
            format!(
                "set(GPU OFF CACHE BOOL \"\")\nif(${{GPU}})\nenable_language(CUDA)\nadd_executable(gpu m.c)\nelse()\n{APP}endif()"
            ),
            "app",
        ),
    ];
    for (lists, expected) in cases {
        let project = cmake(&format!("project(app C)\n{lists}"));
        project.write("m.c", "int main(void) { return 0; }").write(
            "vendored/CMakeLists.txt",
            "add_library(z STATIC ../m.c)\nadd_executable(tool ../m.c)\ninstall(TARGETS z)",
        );
        project.run(&["init"]).ok();
        let selection = [&["--variant", "plain"][..], &LINUX].concat();
        assert_eq!(files(&project.archive(&selection)), expected, "{lists}");
    }
}
