//! What an engine's own build needs for its C, C++ and GPU code, whether CMake or cargo drives it.

mod bridge;
pub mod ccache;
pub mod cross;
pub mod cuda_libraries;
pub mod excerpt;
pub mod invocation;
pub mod launcher;
pub mod outputs;
pub mod runtime;
pub mod tools;
