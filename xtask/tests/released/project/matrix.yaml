schema: 1
product: { name: demo, version: 1.1.0 }
engine:
  prebuilt: { path: out, program: engine }
  smoke: { expect: ready, gpu: { expect: "{arch}" } }
  bench:
    program: engine
    figures: [{ name: "{step}", unit: ms, line: '(?<step>\w+) took (?<value>[0-9.]+) ms' }]
toolchains: { llvm: { kind: llvm, version: "22" } }
components:
  core: { sources: [scale.hip], required: true }
  extra: { sources: [scale.hip], define: EXTRA, exclude: { gfx1032: no support }, fallback: core }
variants:
  rdna2: { backend: hip, platforms: [linux-x86_64], archs: [gfx1030, gfx1032] }
  cpu: { backend: cpu, platforms: [linux-x86_64] }
evidence: { feed: site, key: test-key/fatship.pub, experimental: { gfx1032: 1 } }
