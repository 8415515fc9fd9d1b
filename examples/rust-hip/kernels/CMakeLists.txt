cmake_minimum_required(VERSION 3.21)
project(kernels CXX HIP)

# build.rs configures this once for each component, with that component's archs.
add_library(${KERNEL} STATIC ${KERNEL}.hip)
install(TARGETS ${KERNEL})
