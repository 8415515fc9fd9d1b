schema: 1
product: { name: candle-check, version: 0.1.0 }
engine:
  cargo:
    package: candle-check
    backends:
      cuda: { features: [cuda] }
  smoke:
    args: --cpu
    expect: all results right
    gpu: { expect: ["device: {arch}", all results right] }
toolchains:
  cuda: { kind: cuda, version: "13.0", libraries: [cublas, curand, nvrtc] }
variants:
  nvidia: { backend: cuda, split: true, archs: [sm_80, sm_90], advertises: [A100, RTX 30, RTX 40, H100] }
  plain: { backend: cpu }
