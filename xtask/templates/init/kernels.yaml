# What fatship builds. `fatship plan` shows what it comes to, and `fatship schema` has every key.
schema: 1
product: { name: << name >>, version: 0.1.0 }

# With no engine, a package holds fatbins alone, for your program to load. To ship the program too:
# engine: { prebuilt: "out/{package}" }    # or `cmake: {}`, or `cargo: { package: NAME }`

# Each is installed on first use, without root, and pinned in fatship.lock. Commit that file.
toolchains:
  llvm: { kind: llvm, version: "22" } # for AMD. Kernels that include HIP's headers need `kind: rocm`
  cuda: { kind: cuda, version: "12.9" }

# Groups of kernels. Each source becomes a fatbin, with code for every arch of its package.
components:
  main:
    sources: [kernels/*.hip]
    required: true
  # fast:
  #   sources: [kernels/fast/*.hip]
  #   needs: [wmma-gfx11] # built only for the archs that have this
  #   fallback: main

# A package for each platform of each variant. `build --arch gfx1032` makes one for that arch alone.
variants:
  rdna2:
    backend: hip
    platforms: [linux-x86_64, windows-x86_64]
    archs: [gfx1030, gfx1031, gfx1032, gfx1034]
    advertises: [RX 6000] # an error unless every such card is covered
  rdna3:
    backend: hip
    platforms: [linux-x86_64, windows-x86_64]
    archs: [RX 7000] # a card or a series stands for its archs
  rtx:
    backend: cuda
    platforms: [linux-x86_64, windows-x86_64]
    archs: [sm_75, sm_86, sm_89, compute_89] # compute_ is PTX, which newer cards run too
    advertises: [RTX 20, RTX 30, RTX 40]
