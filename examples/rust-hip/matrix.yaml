schema: 1
product: { name: dot-product, version: 0.1.0 }
engine:
  cargo: { package: dot-product }
  smoke:
    args: --kernels
    expect: "plain: gfx"
    gpu: { expect: ["device: {arch}", all results right] }
bundle: { hip_runtime: bundled }
toolchains:
  rocm: { kind: rocm }
components:
  plain: { required: true }
  dot4:
    exclude: { gfx1100: it has no sdot4 instruction }
    fallback: plain
variants:
  rx6600: { backend: hip, platforms: [linux-x86_64, windows-x86_64], archs: [gfx1032] }
  rx7900: { backend: hip, platforms: [linux-x86_64, windows-x86_64], archs: [gfx1100] }
  both: { backend: hip, platforms: [linux-x86_64, windows-x86_64], archs: [gfx1032, gfx1100] }
