schema: 1
product: { name: saxpy, version: 1.0.0 }
engine:
  cmake: {}
  smoke: { expect: "saxpy: 4096 of 4096 results right" }
toolchains:
  oneapi: { kind: oneapi, version: "2025.3" }
variants:
  spirv: { backend: sycl }
