cmake_minimum_required(VERSION 3.21)
project(saxpy VERSION 1.0.0 LANGUAGES CXX)

option(SAXPY_HIP "Compute on an AMD card" OFF)
option(SAXPY_CUDA "Compute on an NVIDIA card" OFF)

add_executable(saxpy main.cpp)
target_compile_definitions(saxpy PRIVATE VERSION="${PROJECT_VERSION}")

if(SAXPY_HIP)
  enable_language(HIP)
  set_source_files_properties(gpu.cu PROPERTIES LANGUAGE HIP)
  target_sources(saxpy PRIVATE gpu.cu)
elseif(SAXPY_CUDA)
  enable_language(CUDA)
  target_sources(saxpy PRIVATE gpu.cu)
else()
  target_sources(saxpy PRIVATE cpu.cpp)
endif()

install(TARGETS saxpy)
