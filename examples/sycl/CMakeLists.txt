cmake_minimum_required(VERSION 3.21)
project(saxpy CXX)

add_executable(saxpy saxpy.cpp)
target_compile_options(saxpy PRIVATE -fsycl)
target_link_options(saxpy PRIVATE -fsycl)
install(TARGETS saxpy)
