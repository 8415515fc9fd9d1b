cmake_minimum_required(VERSION 3.21)
project(gemm CXX)

add_executable(gemm main.cpp)
target_compile_features(gemm PRIVATE cxx_std_17)
find_library(HIP_RUNTIME amdhip64 HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib REQUIRED)
target_link_libraries(gemm PRIVATE "${HIP_RUNTIME}")
install(TARGETS gemm)

# Compiles NAME.hip with its component's compiler, for its component's archs. CMake's HIP language
# has one compiler a project, and no one compiler at hand has both HIP's headers and gfx1250.
function(add_component name)
  string(TOUPPER "${name}" upper)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.hip")
  list(TRANSFORM FATSHIP_${upper}_ARCHS PREPEND --offload-arch= OUTPUT_VARIABLE archs)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${FATSHIP_${upper}_COMPILER} ${archs} ${ARGN} -x hip -std=c++20 -O3 -fPIC
            -MD -MF ${name}.d -c "${source}" -o ${name}.o
    DEPENDS "${source}"
    DEPFILE ${name}.d
    VERBATIM)
  target_sources(gemm PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
  list(JOIN FATSHIP_${upper}_ARCHS " " words)
  target_compile_definitions(gemm PRIVATE "${upper}_ARCHS=\"${words}\"")
endfunction()

add_component(fallback)

# One switch covers the source, the define and the licence, so none can be left without the others.
if(USE_CK_GEMM)
  set(CK_ENABLE_FP32 ON)
  set(CK_USE_XDL ON)
  configure_file("${CK_DIR}/include/ck/config.h.in" include/ck/config.h)
  add_component(ck_gemm "-I${CK_DIR}/include" "-I${CMAKE_CURRENT_BINARY_DIR}/include")
  target_compile_definitions(gemm PRIVATE USE_CK_GEMM)
  install(FILES "${CK_DIR}/LICENSE" DESTINATION licenses/composable_kernel)
endif()
