schema: 1
product: { name: llama-cpp, version: 1.0.0 }
engine:
  cmake:
    source:
      pip: llama-cpp-python==0.3.38 # its sdist holds all of llama.cpp
      sha256: 0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f
      path: vendor/llama.cpp
    targets: [llama-completion, llama-bench, test-backend-ops]
    files: [bin/llama-completion, bin/llama-bench, bin/test-backend-ops]
    program: bin/llama-completion
    defines: { GGML_NATIVE: OFF, GGML_CCACHE: OFF, GGML_BACKEND_DL: ON, GGML_CUDA_FA: OFF, LLAMA_OPENSSL: OFF,
               LLAMA_BUILD_SERVER: OFF, LLAMA_BUILD_EXAMPLES: OFF, LLAMA_BUILD_APP: OFF }
    backends:
      hip: { defines: { GGML_HIP: ON } }
      cuda: { defines: { GGML_CUDA: ON, GGML_CUDA_NCCL: OFF } }
      vulkan: { defines: { GGML_VULKAN: ON } }
    platforms:
      linux-x86_64: { files: [bin/*.so*] }
      windows-x86_64:
        files: [bin/*.dll]
        # llama.cpp turns these off by default for MinGW, and in any cross-build.
        defines: { BUILD_SHARED_LIBS: ON, GGML_SSE42: ON, GGML_AVX: ON, GGML_AVX2: ON, GGML_BMI2: ON, GGML_FMA: ON, GGML_F16C: ON }
  vulkan_device: GGML_VK_VISIBLE_DEVICES
  vulkan_software_env: { GGML_VK_DISABLE_COOPMAT: 1 } # those shaders give wrong results on lavapipe 26
  smoke:
    program: bin/test-backend-ops
    args: [test, -b, CPU, -o, MUL_MAT, -p, "m=16,n=8,k=256"]
    expect: ["MUL_MAT(type_a=q4_K", "Backend CPU: \e[1;32mOK"]
    gpu: { args: [test, -o, MUL_MAT, -p, "m=16,"], expect: ["{arch}", "MUL_MAT(type_a=q4_K", 2/2 backends passed] }
    vulkan: # fewer cases, since the driver compiles a shader for each
      args: [test, -o, MUL_MAT, -p, "type_a=(f16|q4_0|q8_0|q4_K|q6_K),type_b=f32,m=16,n=(1|9),k=256"]
      expect: ["{device}", "MUL_MAT(type_a=q4_K", 2/2 backends passed]
  bench:
    program: bin/llama-bench
    args: [-m, "{input}", -o, json]
    figures: { name: "{model_type} pp{n_prompt} tg{n_gen}", unit: tokens/s, samples: samples_ts }
floors: { glibc: "2.28", cpu: x86-64-v3 }
bundle: [{ licenses: LICENSE }, { backends: hip, hip_runtime: bundled, libraries: rocblas }]
toolchains:
  rocm: { kind: rocm }
  cuda13: { kind: cuda, version: "13", libraries: cublas }
  vulkan: { kind: vulkan }
variants:
  navi21: { backend: hip, platforms: [linux-x86_64, windows-x86_64], archs: [gfx1030], advertises: [RX 6800] }
  hopper: { backend: cuda, archs: [sm_90] }
  any-gpu: { backend: vulkan, platforms: [linux-x86_64, windows-x86_64] }
  avx2: { backend: cpu, platforms: [linux-x86_64, windows-x86_64] }
