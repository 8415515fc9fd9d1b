//! Engines that are built with CMake.

mod archs;
mod ccache;
mod cross;
mod examples;
mod failures;
mod git;
mod shipping;
mod sources;
mod trees;

use crate::harness::{Project, files};

const PROJECT: &str = "cmake_minimum_required(VERSION 3.21)\nproject(demo C)\n";

/// A program in C, which prints `sum 42`.
const PROGRAM: &str = "add_executable(demo main.c)\ninstall(TARGETS demo)\n";
const MAIN: &str = "#include <stdio.h>\n#include \"include/gain.h\"\nint main(void) { printf(\"sum %d\\n\", 21 * GAIN); }\n";

/// A library of two components, each compiled by the compiler and for the archs that it is given.
const KERNELS: &str = r#"add_library(kernels SHARED main.c)
install(TARGETS kernels)
function(component name archs compiler)
  list(TRANSFORM archs PREPEND --offload-arch=)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${name}.hip VERBATIM
    COMMAND ${compiler} ${archs} -x hip -fPIC -c ${CMAKE_SOURCE_DIR}/${name}.hip -o ${name}.o)
  target_sources(kernels PRIVATE ${CMAKE_BINARY_DIR}/${name}.o)
endfunction()
component(core "${GPU_TARGETS}" "${FATSHIP_CORE_COMPILER}")
option(USE_CK "" ON)
if(USE_CK)
  component(ck "${CK_ARCHS}" "${FATSHIP_CK_COMPILER}")
endif()
"#;

pub const LAUNCH: &str = "struct dim3 { unsigned x, y, z; };\nextern \"C\" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);\n";

/// A project with this matrix, and this after the start of its CMakeLists.txt.
fn project(folder: &str, matrix: &str, lists: &str) -> Project {
    let project = Project::in_folder(folder, matrix);
    project.write("CMakeLists.txt", format!("{PROJECT}{lists}")).write("main.c", MAIN);
    project.add_lock_of("ck-gemm");
    project
}

/// [`PROGRAM`] as a CPU package. `keys` are those of `cmake`.
fn cpu(keys: &str) -> Project {
    let engine = format!("engine: {{ cmake: {{ {keys} }}, smoke: {{ expect: sum }} }}");
    project("project", &format!("{engine}\nvariants: {{ v: {{ backend: cpu }} }}\n"), PROGRAM)
}

/// [`KERNELS`], whose `ck` does not compile for gfx1250.
fn hip() -> Project {
    let matrix = "engine: { cmake: {} }
toolchains: { llvm: { kind: llvm, version: '22' } }
components:
  core: { required: true }
  ck:
    define: USE_CK
    exclude: { gfx1250 gfx906: no support }
    cmake: { archs: CK_ARCHS }
variants: { v: { backend: hip, archs: [gfx942] } }
";
    let project = project("project", matrix, KERNELS);
    let kernel =
        |name| format!("{LAUNCH}__attribute__((global)) void {name}(float* x) {{ *x = 1; }}\n");
    let refusal = "#ifdef __gfx1250__\n#error no buffer resources here\n#endif\n";
    project.write("core.hip", kernel("core_kernel")).write("ck.hip", kernel("ck_kernel") + refusal);
    project
}

/// A library whose two HIP sources go through the launcher, and whose variant `v` has these archs.
pub fn launched(folder: &str, archs: &str, more: &str) -> Project {
    let matrix = format!(
        "engine: {{ cmake: {{ defines: {{ CMAKE_CXX_COMPILER: '{{compiler}}' }} }} }}
toolchains: {{ llvm: {{ kind: llvm, version: '22' }} }}
variants: {{ v: {{ backend: hip, archs: [{archs}] }} }}
{more}"
    );
    let lists = "enable_language(CXX)
add_library(kernels SHARED main.c one.cpp two.cpp)
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch=)
target_compile_options(kernels PRIVATE \"$<$<COMPILE_LANGUAGE:CXX>:-xhip;${GPU_TARGETS}>\")
install(TARGETS kernels)
";
    let project = project(folder, &matrix, lists);
    for name in ["one", "two"] {
        let kernel =
            crate::harness::KERNEL.replace("scale", name).replace("gain.h", "include/gain.h");
        project.write(&format!("{name}.cpp"), format!("{LAUNCH}{kernel}"));
    }
    project
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}
