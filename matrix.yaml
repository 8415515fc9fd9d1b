# yaml-language-server: $schema=docs/matrix.schema.json
schema: 1
product: { name: fatship-engine, version: 0.1.0 }
engine: { cargo: { package: fatship-engine } }
bundle: { hip_runtime: system, licenses: [LICENSE-*] }

toolchains:
  llvm: { kind: llvm, version: "22" }
  cuda12: { kind: cuda, version: "12.9" }
  cuda13: { kind: cuda, version: "13.0" }

components:
  core:
    sources: [kernels/core/*.hip]
    include: [kernels/include]
    required: true
  wmma-gfx11:
    sources: [kernels/wmma-gfx11/*.hip]
    include: [kernels/include]
    needs: [wmma-gfx11]
    fallback: core
  wmma-gfx12:
    sources: [kernels/wmma-gfx12/*.hip]
    include: [kernels/include]
    needs: [wmma-gfx12]
    fallback: core
  mfma:
    sources: [kernels/mfma/*.hip]
    include: [kernels/include]
    needs: [mfma]
    fallback: core
  mma-sm80:
    sources: [kernels/mma-sm80/*.hip]
    include: [kernels/include]
    needs: [mma-sm80]
    fallback: core
  fp8:
    sources: [kernels/fp8/*.hip]
    include: [kernels/include]
    needs: [fp8]
    fallback: core

variants:
  rdna1:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1010, gfx1011, gfx1012, gfx10-1-generic]
    advertises: [RX 5000]
  rdna2:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1030, gfx1031, gfx1032, gfx1034, gfx10-3-generic]
    advertises: [RX 6000]
  rdna3:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx11-generic]
    advertises: [RX 7000, Radeon 700M, Radeon 800M, Radeon 8000S]
  rdna4:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1200, gfx1201, gfx12-generic]
    advertises: [RX 9000]
  vega:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64]
    archs: [gfx906]
    advertises: [Radeon VII, MI50]
  cdna:
    backend: hip
    toolchain: llvm
    platforms: [linux-x86_64]
    archs: [gfx908, gfx90a, gfx942, gfx950, gfx1250]
    advertises: [MI100, MI200, MI300, MI350, MI400]
  cuda12:
    backend: cuda
    toolchain: cuda12
    platforms: [linux-x86_64, windows-x86_64]
    archs: [sm_60, sm_61, sm_70, sm_75, sm_80, sm_86, sm_89, sm_90, compute_90]
    advertises: [GTX 10, GTX 16, RTX 20, RTX 30, RTX 40]
  cuda13:
    backend: cuda
    toolchain: cuda13
    platforms: [linux-x86_64, windows-x86_64]
    archs: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_100, sm_120, compute_120]
    advertises: [GTX 16, RTX 20, RTX 30, RTX 40, RTX 50]
  cpu:
    backend: cpu
    platforms: [linux-x86_64, windows-x86_64]

ci:
  fatship: { cargo: fatship }
  rust: "1.95.0" # the one whose library fatship.lock holds
  test:
    # Every test, the ignored ones too, and the linters.
    - docker build --tag checks - < .ci/Dockerfile
    - docker run --rm --volume "$PWD:/checkout" checks
  setup:
    # For the smoke test of the Windows packages.
    linux-x86_64: sudo apt-get update -q && sudo apt-get install -qy --no-install-recommends wine wine64
  attach:
    - { cargo: fatship, platforms: [linux-x86_64, windows-x86_64] }
    - { cargo: fatship-updater, bin: fatship-update, platforms: [linux-x86_64, windows-x86_64] }
