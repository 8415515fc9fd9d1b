//! The shapes that real projects' CMake files have, written small.

use serde_json::{Value, json};
use serde_yaml::Value as Yaml;

use super::cmake;
use crate::harness::{Project, words};

const APP: &str = "add_executable(app main.c)\n";

/// What `init` made of a project. `plan` has accepted the matrix.
struct Outcome {
    matrix: Value,
    notes: String,
    packages: String,
}

impl Outcome {
    fn of(project: &Project) -> Self {
        let notes = words(&project.json(&["init"])["notes"]);
        let plan = project.json(&["plan"]);
        let packages = plan["packages"].as_array().unwrap().iter();
        let packages = words(&packages.map(|package| package["name"].clone()).collect());
        let matrix: Yaml = serde_yaml::from_str(&project.read("matrix.yaml")).unwrap();
        Self { matrix: serde_json::to_value(matrix).unwrap(), notes, packages }
    }

    /// Each variant's defines, by its name.
    fn defines(&self) -> Value {
        let variants = self.matrix["variants"].as_object().unwrap().iter();
        variants.map(|(name, variant)| (name, variant["cmake"]["defines"].clone())).collect()
    }

    fn engine(&self) -> &Value {
        &self.matrix["engine"]["cmake"]
    }

    #[track_caller]
    fn notes(&self, texts: &[&str]) {
        for text in texts {
            assert!(self.notes.contains(text), "no `{text}` in: {}", self.notes);
        }
    }
}

fn init(lists: &str) -> Outcome {
    Outcome::of(&cmake(&format!("project(app VERSION 1.2 LANGUAGES C)\n{lists}")))
}

#[test]
fn a_project_like_whisper_gets_every_backend_windows_its_version_and_true_floors() {
    let project = cmake(
        r#"project("talk.cpp" C CXX)
set(TALK_VERSION_MAJOR 1)
set(TALK_VERSION "${TALK_VERSION_MAJOR}.9.3-dev")
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(ALONE ON)
endif()
option(TALK_BUILD_TESTS "" ${ALONE})
option(TALK_BUILD_TOOLS "" ${ALONE})
option(TALK_ROCM "" OFF)
if(TALK_ROCM)
  set(CORE_HIP ON)
endif()
add_subdirectory(core)
if(TALK_BUILD_TOOLS)
  foreach(TARGET talk-bench talk-cli)
    add_executable(${TARGET} main.c)
    install(TARGETS ${TARGET} RUNTIME)
  endforeach()
endif()
"#,
    );
    let core = r#"option(CORE_NATIVE "" ON)
if(CORE_NATIVE OR CMAKE_CROSSCOMPILING)
  set(FEATURES OFF)
else()
  set(FEATURES ON)
endif()
option(CORE_AVX2 "" ${FEATURES})
foreach(backend CUDA HIP Vulkan SYCL)
  string(TOUPPER "CORE_${backend}" switch)
  option(${switch} "" OFF)
  if(${switch})
    include(${backend}.cmake)
  endif()
endforeach()
"#;
    project.write("core/CMakeLists.txt", core).write("core/CUDA.cmake", "enable_language(CUDA)");
    project.write("core/HIP.cmake", "enable_language(HIP)");
    project.write("core/Vulkan.cmake", "find_package(Vulkan COMPONENTS glslc REQUIRED)");
    let outcome = Outcome::of(&project);

    for variant in ["hip-amd", "cuda-nvidia", "vulkan-any-gpu", "cpu-avx2"] {
        let both = format!("linux-x86_64-{variant} windows-x86_64-{variant}");
        assert!(outcome.packages.contains(&both), "{}", outcome.packages);
    }
    assert_eq!(outcome.matrix["product"], json!({ "name": "talk-cpp", "version": "1.9.3" }));
    assert_eq!(outcome.matrix["floors"], json!({ "glibc": "2.28", "cpu": "x86-64-v3" }));
    assert_eq!(outcome.matrix["toolchains"]["vulkan"], json!({ "kind": "vulkan" }));
    assert_eq!(outcome.matrix["bundle"], json!([{ "backends": "hip", "hip_runtime": "bundled" }]));
    assert_eq!(
        outcome.engine()["defines"],
        json!({ "CORE_AVX2": "ON", "CORE_NATIVE": "OFF", "TALK_BUILD_TESTS": "OFF" })
    );
    assert_eq!(outcome.engine()["program"], "bin/talk-cli");
    assert_eq!(
        outcome.defines()["amd"],
        json!({ "CORE_CUDA": "OFF", "CORE_VULKAN": "OFF", "TALK_ROCM": "ON" })
    );
    outcome.notes(&["the option CORE_SYCL"]);
}

#[test]
fn the_first_build_that_is_suggested_is_a_gpus() {
    let project = cmake(&format!(
        "project(app C)\noption(VULKAN \"\" ON)\nif(VULKAN)\nfind_package(Vulkan REQUIRED)\nendif()\n{APP}"
    ));
    assert!(project.run(&["init"]).ok().stdout.contains("fatship build --variant any-gpu"));
}

#[test]
fn a_string_that_chooses_the_backend_is_set() {
    let outcome = init(&format!(
        r#"set(BACKEND "cpu" CACHE STRING "")
if(${{BACKEND}} STREQUAL "cuda")
  set(DO_CUDA ON)
elseif(${{BACKEND}} STREQUAL "hip")
  set(DO_HIP ON)
endif()
if(DO_CUDA)
  enable_language(CUDA)
endif()
if(DO_HIP)
  enable_language(HIP)
endif()
{APP}"#
    ));
    assert_eq!(
        outcome.defines(),
        json!({ "amd": { "BACKEND": "hip" }, "nvidia": { "BACKEND": "cuda" }, "plain": { "BACKEND": "cpu" } })
    );
}

#[test]
fn a_language_in_a_variable_is_found_behind_a_switch() {
    let outcome = init(&format!(
        r#"option(USE_GPU "" OFF)
if(USE_GPU)
  set(RUNTIME CUDA CACHE STRING "")
  enable_language(${{RUNTIME}})
endif()
{APP}"#
    ));
    assert_eq!(
        outcome.defines(),
        json!({
            "amd": { "RUNTIME": "HIP", "USE_GPU": "ON" },
            "nvidia": { "RUNTIME": "CUDA", "USE_GPU": "ON" },
            "plain": { "USE_GPU": "OFF" },
        })
    );
}

#[test]
fn a_backend_that_is_on_by_default_is_turned_off_for_the_others() {
    let outcome = init(&format!(
        r#"option(WITH_CUDA "" ON)
if(WITH_CUDA)
  enable_language(CUDA)
elseif(WITH_HIP)
  enable_language(HIP)
else()
  message(FATAL_ERROR "choose a GPU")
endif()
{APP}"#
    ));
    assert_eq!(
        outcome.defines(),
        json!({ "amd": { "WITH_CUDA": "OFF", "WITH_HIP": "ON" }, "nvidia": { "WITH_CUDA": "ON" } })
    );
}

#[test]
fn a_project_that_takes_the_compiler_it_finds_gets_a_variant_for_each() {
    let outcome = init(&format!(
        "foreach(language CUDA HIP)\ncheck_language(${{language}})\nif(CMAKE_${{language}}_COMPILER)\nenable_language(${{language}})\nendif()\nendforeach()\n{APP}"
    ));
    assert_eq!(outcome.defines(), json!({ "amd": null, "nvidia": null, "plain": null }));
}

#[test]
fn hip_as_cxx_gets_rocms_compiler_and_no_cpu_variant() {
    let outcome = init(&format!("find_package(hip)\n{APP}target_link_libraries(app hip::device)"));
    assert_eq!(outcome.defines(), json!({ "amd": { "CMAKE_CXX_COMPILER": "{compiler}" } }));
    assert_eq!(outcome.notes, "no package is tested until you fill in `smoke`");
}

#[test]
fn an_arch_variable_with_its_own_spelling_is_filled_in() {
    let outcome = init(&format!(
        r#"set(CAPABILITY "75;86" CACHE STRING "")
list(POP_BACK CAPABILITY newest)
list(TRANSFORM CAPABILITY APPEND -real OUTPUT_VARIABLE CMAKE_CUDA_ARCHITECTURES)
list(APPEND CMAKE_CUDA_ARCHITECTURES ${{newest}})
enable_language(CUDA)
{APP}"#
    ));
    assert_eq!(outcome.defines(), json!({ "nvidia": { "CAPABILITY": "75;86" } }));
    assert_eq!(words(&outcome.matrix["variants"]["nvidia"]["archs"]), "sm_75 sm_86 compute_86");
    outcome.notes(&["takes its cuda archs from CAPABILITY"]);
}

#[test]
fn a_variable_that_takes_one_arch_gives_a_package_for_each() {
    for (flag, value) in [
        ("-arch=${GPU_ARCH}", "sm_{compute_cap}"),
        ("--gpu-architecture=${GPU_ARCH}", "sm_{compute_cap}"),
        ("-arch=sm_${GPU_ARCH}", "{compute_cap}"),
        ("-gencode arch=compute_${GPU_ARCH},code=sm_${GPU_ARCH}", "{compute_cap}"),
    ] {
        let outcome = init(&format!(
            "enable_language(CUDA)\nset(CMAKE_CUDA_FLAGS \"{flag}\")\n{APP}target_link_libraries(app nvidia-ml)"
        ));
        assert_eq!(outcome.defines(), json!({ "nvidia": { "GPU_ARCH": value } }));
        assert!(
            outcome.packages.contains("linux-x86_64-cuda-nvidia-sm_86"),
            "{}",
            outcome.packages
        );
        assert_eq!(outcome.matrix["toolchains"]["cuda"]["libraries"], json!(["cuda"]));
    }
}

#[test]
fn a_variable_in_clangs_flag_takes_every_arch() {
    let outcome = init(&format!(
        "enable_language(HIP)\nset(CMAKE_HIP_FLAGS --offload-arch=${{GPU_ARCH}})\n{APP}"
    ));
    assert_eq!(outcome.defines(), json!({ "amd": { "GPU_ARCH": "{arch_names}" } }));
    assert_eq!(outcome.packages, "linux-x86_64-hip-amd windows-x86_64-hip-amd");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: builds with CMake and nvcc"]
fn a_project_with_the_old_find_cuda_builds() {
    let project = cmake(
        "project(app C CXX)
option(WITH_CUDA \"\" OFF)
if(WITH_CUDA)
  find_package(CUDA 11.0 REQUIRED)
  cuda_select_nvcc_arch_flags(FLAGS ${CUDA_ARCH_LIST})
  list(APPEND CUDA_NVCC_FLAGS ${FLAGS})
  cuda_add_executable(app k.cu)
endif()",
    );
    project.write("k.cu", "__global__ void k(float* x) { *x = 1; }\nint main() {}");
    project.run(&["init"]).ok();
    let built = crate::harness::manifest(&project.archive(&super::LINUX));
    assert_eq!(words(&built["archs"]), "sm_75 sm_86 sm_89");
}

#[test]
fn a_name_is_followed_through_functions_and_macros() {
    let outcome = init(
        r#"function(tool)
  cmake_parse_arguments(ARG "SHIP" "NAME" "SOURCES" ${ARGN})
  string(REGEX REPLACE "^(.*)_main$" "\\1" short ${ARG_NAME})
  add_executable(${ARG_NAME} ${ARG_SOURCES})
  set_property(TARGET ${ARG_NAME} PROPERTY OUTPUT_NAME ${short}${PROJECT_VERSION_MAJOR})
  set(LAST ${ARG_NAME} PARENT_SCOPE)
endfunction()
macro(move target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY out/$<CONFIG>)
endmacro()
get_filename_component(stem src/solve_main.c NAME_WE)
tool(SHIP NAME ${stem} SOURCES a.c b.c)
move(${LAST})"#,
    );
    assert_eq!(outcome.engine()["files"], json!(["out/Release/solve1"]));
    assert_eq!(outcome.engine()["program"], "out/Release/solve1");
}

const WITH_LIBRARY: &str = "add_library(k SHARED k.c)
set_target_properties(k PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib RUNTIME_OUTPUT_DIRECTORY dll)
add_executable(app main.c)
target_link_libraries(app k)
";

#[test]
fn each_platform_gets_its_own_libraries_and_a_dll_goes_beside_the_program() {
    let outcome = init(WITH_LIBRARY);
    assert_eq!(outcome.engine()["files"], json!(["app"]));
    assert_eq!(
        outcome.engine()["platforms"],
        json!({
            "linux-x86_64": { "files": ["lib/libk.so*"] },
            "windows-x86_64": { "files": [{ "from": "dll/*k.dll", "to": "." }] },
        })
    );
}

#[test]
fn a_hip_program_at_the_root_ships_in_bin_where_windows_finds_rocm() {
    let outcome = init(&format!("enable_language(HIP)\n{WITH_LIBRARY}"));
    assert_eq!(outcome.engine()["program"], "bin/app");
    assert_eq!(outcome.engine()["files"], json!([{ "from": "app", "to": "bin" }]));
    assert_eq!(
        outcome.engine()["platforms"],
        json!({
            "linux-x86_64": { "files": ["lib/libk.so*"] },
            "windows-x86_64": { "files": [{ "from": "dll/*k.dll", "to": "bin" }] },
        })
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow: installs the locked GCC and MinGW"]
fn a_program_with_a_shared_library_builds_for_linux_and_windows() {
    for (rules, linux, windows) in [
        ("", "app lib/libk.so", "app.exe libk.dll"),
        ("install(TARGETS app k)", "bin/app lib/libk.so", "bin/app.exe bin/libk.dll"),
    ] {
        let project = cmake(&format!("project(app C)\n{WITH_LIBRARY}{rules}"));
        project.write("k.c", "int k(void) { return 0; }");
        project.write("main.c", "int k(void); int main(void) { return k(); }");
        project.run(&["init"]).ok();
        let built = project.json(&["build"]);
        for (package, expected) in
            built["packages"].as_array().unwrap().iter().zip([linux, windows])
        {
            let files = crate::harness::files(package["archive"].as_str().unwrap().as_ref());
            let has = |wanted: &str| files.split(' ').any(|file| file == wanted);
            assert!(expected.split(' ').all(has), "{files}");
        }
        assert_eq!(built["packages"][1]["name"], "windows-x86_64-cpu-plain");
    }
}

#[test]
fn install_rules_are_used_only_where_the_program_would_find_its_dll() {
    let files = |rules: &str| init(&format!("{WITH_LIBRARY}{rules}")).engine()["files"].clone();
    assert_eq!(files("install(TARGETS app k)"), Value::Null);
    assert_eq!(files("install(TARGETS app)\ninstall(TARGETS k DESTINATION lib)"), json!(["app"]));
}

#[test]
fn a_program_that_depends_on_the_builder_is_optional() {
    let outcome = init(&format!(
        "{APP}find_package(SDL2)\nif(NOT SDL2_FOUND)\nreturn()\nendif()\nadd_executable(viewer main.c)"
    ));
    assert_eq!(outcome.engine()["files"], json!(["app"]));
    assert_eq!(
        outcome.engine()["platforms"]["linux-x86_64"]["files"],
        json!([{ "from": "viewer", "optional": true }])
    );
}

#[test]
fn windows_is_left_out_where_the_project_refuses_it() {
    let outcome =
        init(&format!("if(NOT UNIX)\nmessage(FATAL_ERROR \"POSIX only\")\nendif()\n{APP}"));
    assert!(!outcome.packages.contains("windows"), "{}", outcome.packages);
    outcome.notes(&["left out windows-x86_64 for cpu: CMakeLists.txt:4 stops with \"POSIX only\""]);
}

#[test]
fn the_version_is_found_where_projects_keep_it() {
    let read =
        "file(STRINGS v.h line REGEX \"define V\")\nstring(REGEX MATCH \"[0-9.]+\" V \"${line}\")";
    for (lists, file, text) in [
        (&*format!("{read}\nproject(app VERSION ${{V}})"), "v.h", "// 9\n#define V \"3.10\"\n"),
        ("project(app)\nset(APP_VERSION_MAJOR 3)\nset(APP_VERSION_MINOR 10)", "x", ""),
        ("project(app)", "VERSION", "v3.10\n"),
        ("project(app)", "pyproject.toml", "[project]\nversion = \"3.10\"\n"),
    ] {
        let project = cmake(lists);
        project.write(file, text);
        assert_eq!(Outcome::of(&project).matrix["product"]["version"], "3.10", "{lists}");
    }
}

#[test]
fn what_could_not_be_worked_out_has_a_note_with_its_place() {
    let outcome = Outcome::of(&cmake(
        "project(app C)
add_subdirectory(third_party/ggml)
find_package(Boost REQUIRED)
FetchContent_MakeAvailable(json)
add_compile_options(-march=native)
execute_process(COMMAND ./name OUTPUT_VARIABLE NAME)
add_executable(${NAME} main.c)
find_library(MKL mkl)
if(NOT MKL)
  message(FATAL_ERROR \"no \u{1b}MKL\")
endif()
if(0)
  enable_language(CUDA)
endif()",
    ));
    outcome.notes(&[
        "CMakeLists.txt:3 adds third_party/ggml, which has no CMakeLists.txt",
        "CMakeLists.txt:4 requires the package Boost",
        "CMakeLists.txt:5 fetches another project",
        "CMakeLists.txt:6 may compile with -march=native",
        "CMakeLists.txt:8 makes a file outside the build tree, or one whose name",
        "CMakeLists.txt:11 stops the build with \"no  MKL\"",
        "CMakeLists.txt:14 names CUDA, but no setting was found",
        "found no version",
    ]);
}

#[test]
fn a_script_that_never_ends_is_broken_off() {
    for endless in [
        "function(f)\nf()\nendfunction()\nf()",
        "set(A a)\nwhile(1)\nwhile(1)\nset(A ${A}${A})\nendwhile()\nendwhile()",
    ] {
        init(&format!("{APP}{endless}")).notes(&["went on for too long to follow"]);
    }
}

#[test]
fn a_cmake_project_in_a_subfolder_is_pointed_to() {
    let project = super::empty("project");
    project.write("cpp/CMakeLists.txt", "project(app)");
    project.run(&["init"]).ok().says(&["cpp/ has a CMake project"]);
}
