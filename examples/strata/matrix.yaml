schema: 1
product: { name: strata-engine, version: 0.1.52 }

engine:
  cmake:
    source: Strata
    targets: [strata]
    files: [strata]
    program: strata
    defines: { STRATA_PORTABLE: ON, STRATA_BUILD_TESTS: OFF }
    backends:
      cuda:
        targets: [strata_kq]
        inputs: { STRATA_GGML_DIR: llama.cpp }
        defines: { STRATA_ENABLE_CUDA: ON, STRATA_NATIVE_EXPERTS: ON, STRATA_Q6K_EXPERTS: ON, STRATA_MMQ_KQUANTS: ON }
      hip:
        defines: { STRATA_ENABLE_HIP: ON, STRATA_ENABLE_CUDA: OFF, STRATA_PREFILL_MMQ: ON }
      sycl:
        folder: sycl
        defines: { STRATA_SYCL_PARITY: OFF, STRATA_SYCL_IQ_DECODE_FAST: ON }
      metal:
        defines: { STRATA_ENABLE_CUDA: OFF }
  smoke: { args: [--version], expect: 0.1.52 }

bundle:
  - licenses: LICENSE
  - backends: hip
    hip_runtime: bundled
    optional: { hipblaslt: { rdna2: hipBLASLt is not built for RDNA2 } }

toolchains:
  rocm: { kind: rocm, wheels: 10.2.0a20260930, libraries: [rocblas, hipblaslt] }
  cuda13: { kind: cuda, version: "13.0", libraries: [cublas] }
  cuda12: { kind: cuda, version: "12.9", libraries: [cublas] }
  oneapi: { kind: oneapi, version: "2026.1" }
  xcode: { kind: xcode }

variants:
  cuda13:
    backend: cuda
    toolchain: cuda13
    platforms: [linux-x86_64, windows-x86_64]
    archs: [sm_75, sm_86, sm_89, sm_120, compute_120]
    cmake: { defines: { STRATA_EXPERIMENTAL_SM60: OFF } }
  cuda12:
    backend: cuda
    toolchain: cuda12
    platforms: [linux-x86_64, windows-x86_64]
    archs: [sm_60, sm_61, sm_70, sm_75, sm_80, sm_86, sm_89, compute_89]
    cmake: { defines: { STRATA_EXPERIMENTAL_SM60: ON } }

  rx6000: { backend: hip, archs: [gfx1030, gfx1031, gfx1032], advertises: [RX 6600, RX 6700 XT, RX 6800] }
  rx7900: { backend: hip, archs: [gfx1100, gfx1101, gfx1102] }
  halo: { backend: hip, archs: [gfx1151] }
  rx9070:
    backend: hip
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1200, gfx1201]
    cmake: { targets: [strata-device], files: [strata-device], defines: { STRATA_NATIVE_EXPERTS: ON } }
  rdna2:
    backend: hip
    platforms: windows-x86_64
    archs: [gfx1030, gfx1031, gfx1032]
    advertises: [RX 6600, RX 6700 XT, RX 6800]
    cmake: { targets: [strata-device], files: [strata-device], defines: { STRATA_NATIVE_EXPERTS: ON } }
  rdna3:
    backend: hip
    platforms: windows-x86_64
    archs: [gfx1100, gfx1101, gfx1102, gfx1151]
    cmake: { targets: [strata-device], files: [strata-device], defines: { STRATA_NATIVE_EXPERTS: ON } }

  intel-arc: { backend: sycl }
  apple-gpu: { backend: metal, platforms: macos-arm64 }
