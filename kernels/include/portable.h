// The portability header: all that a kernel needs from HIP, CUDA or the CPU backend.
//
// It uses compiler builtins only, so a plain clang compiles it with no ROCm installed. Every launch is
// one-dimensional with kThreads threads a block. No kernel asks for the block or grid size, because on AMD
// the place to read them from changes with the code object version.
#pragma once

#if !defined(FATSHIP_WAVE_SIZE) || !defined(FATSHIP_LDS_BYTES)
#error "define FATSHIP_WAVE_SIZE and FATSHIP_LDS_BYTES for the arch; fatship passes them from its catalog"
#endif

#if defined(FATSHIP_CPU)
// engine/cpu/emulate.h has defined the macros and the primitives below.
#elif defined(__HIP__)
#define FS_KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256)))
#define FS_DEVICE __attribute__((device, always_inline)) inline
#define FS_SHARED __attribute__((shared))
#elif defined(__CUDACC__)
// Two blocks a multiprocessor hold the GEMMs to 128 registers, so one block computes while the other waits.
#define FS_KERNEL extern "C" __global__ __launch_bounds__(256, 2)
#define FS_DEVICE __device__ __forceinline__
#define FS_SHARED __shared__
#else
#error "compile this file as HIP (-x hip) or CUDA (-x cu)"
#endif

#if !defined(FATSHIP_CPU)
#define FS_UNROLL _Pragma("unroll")
#define FS_UNROLL_BY_4 _Pragma("unroll 4")
#define FS_NO_UNROLL _Pragma("unroll 1")
#endif

namespace fs {

// No `long`: device code follows the host's type sizes, and one code object serves Linux and Windows.
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr int kThreads = 256;
constexpr int kWave = FATSHIP_WAVE_SIZE;

#if defined(FATSHIP_CPU)
#elif defined(__HIP__)

FS_DEVICE int thread_index() { return __builtin_amdgcn_workitem_id_x(); }
FS_DEVICE int block_index() { return __builtin_amdgcn_workgroup_id_x(); }

FS_DEVICE void barrier() {
    // s_barrier alone orders execution, not memory.
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

FS_DEVICE u32 bits_of(float value) { return __builtin_bit_cast(u32, value); }
FS_DEVICE float float_of(u32 bits) { return __builtin_bit_cast(float, bits); }
FS_DEVICE float from_half(u16 bits) { return __builtin_bit_cast(_Float16, bits); }
FS_DEVICE u16 to_half(float value) { return __builtin_bit_cast(u16, static_cast<_Float16>(value)); }
FS_DEVICE float power_of_two(float value) { return __builtin_exp2f(value); }
FS_DEVICE float inverse_root(float value) { return __builtin_amdgcn_rsqf(value); }

// The value that thread `thread_index() ^ mask` passes, for a mask below 32.
FS_DEVICE float shuffle_xor(float value, int mask) {
    const int lane = (thread_index() ^ mask) % kWave;
    return float_of(__builtin_amdgcn_ds_bpermute(lane * 4, bits_of(value)));
}

#else

FS_DEVICE int thread_index() { return threadIdx.x; }
FS_DEVICE int block_index() { return blockIdx.x; }
FS_DEVICE void barrier() { __syncthreads(); }
FS_DEVICE u32 bits_of(float value) { return __float_as_uint(value); }
FS_DEVICE float float_of(u32 bits) { return __uint_as_float(bits); }

FS_DEVICE float from_half(u16 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FS_DEVICE u16 to_half(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

FS_DEVICE float power_of_two(float value) { return exp2f(value); }
FS_DEVICE float inverse_root(float value) { return rsqrtf(value); }
FS_DEVICE float shuffle_xor(float value, int mask) { return __shfl_xor_sync(0xffffffffu, value, mask); }

#endif

}  // namespace fs
