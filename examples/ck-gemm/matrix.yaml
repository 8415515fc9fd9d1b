schema: 1
product: { name: ck-gemm, version: 0.1.0 }
engine:
  cmake: {}
  smoke:
    args: --kernels
    expect: "fallback: gfx"
    gpu: { expect: ["device: {arch}", all results right] }
bundle: { hip_runtime: system }
toolchains:
  llvm: { kind: llvm, version: "22" }
  rocm: { kind: rocm }
components:
  fallback: { required: true }
  ck-gemm:
    toolchain: rocm
    define: USE_CK_GEMM
    exclude: { gfx1250: composable_kernel has no gfx1250 support }
    fallback: fallback
    cmake:
      inputs:
        CK_DIR:
          pip: amd-aiter==0.1.7.post2.dev18 # its wheel holds composable_kernel's source
          sha256: fe139d74438217c35e87e3b961166bac8db2d381eadccb371da2e63615f05a31
          path: aiter_meta/3rdparty/composable_kernel
variants:
  gfx942: { backend: hip, archs: [gfx942] }
  both: { backend: hip, archs: [gfx942, gfx1250] }
  gfx1250: { backend: hip, archs: [gfx1250] }
