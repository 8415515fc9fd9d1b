// The matrix instructions, one function each, for the archs that have them. Each returns a * transpose(b) + c
// and must be reached by a whole wave. engine/cpu/emulate_matrix.h has the same functions for the CPU.
#pragma once
#include "portable.h"
#include "registers.h"

#if !defined(FATSHIP_CPU)
namespace fs {

#if defined(__HIP__)
template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

#define FS_AMD_INSTRUCTION(name, builtin, Operand, words, sums, ...)                                   \
    FS_DEVICE Floats<sums> name(Words<words> a_words, Words<words> b_words, Floats<sums> c_floats) {   \
        const auto a = __builtin_bit_cast(Operand, a_words), b = __builtin_bit_cast(Operand, b_words); \
        const auto c = __builtin_bit_cast(Vector<float, sums>, c_floats);                              \
        return __builtin_bit_cast(Floats<sums>, builtin(__VA_ARGS__));                                 \
    }

using Half4 = Vector<_Float16, 4>;
using Half8 = Vector<_Float16, 8>;
using Half16 = Vector<_Float16, 16>;
using Short2 = Vector<short, 2>;
using Short4 = Vector<short, 4>;
using Short8 = Vector<short, 8>;
using Short16 = Vector<short, 16>;
using Int2 = Vector<int, 2>;
using Int8 = Vector<int, 8>;
#endif

#if defined(FATSHIP_HAS_WMMA_GFX11)
FS_AMD_INSTRUCTION(wmma_gfx11_f16, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32, Half16, 8, 8, a, b, c)
FS_AMD_INSTRUCTION(wmma_gfx11_bf16, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32, Short16, 8, 8, a, b, c)
#endif

#if defined(FATSHIP_HAS_WMMA_GFX12)
FS_AMD_INSTRUCTION(wmma_gfx12_f16, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12, Half8, 4, 8, a, b, c)
FS_AMD_INSTRUCTION(wmma_gfx12_bf16, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12, Short8, 4, 8, a, b, c)
FS_AMD_INSTRUCTION(wmma_gfx12_fp8, __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12, Int2, 2, 8, a, b, c)
#endif

#if defined(FATSHIP_HAS_WMMA_GFX1250)
FS_AMD_INSTRUCTION(wmma_gfx1250_fp8, __builtin_amdgcn_wmma_f32_16x16x64_fp8_fp8, Int8, 8, 8, a, b, 0, c, false, false)
#endif

#if defined(FATSHIP_HAS_MFMA)
FS_AMD_INSTRUCTION(mfma_f16, __builtin_amdgcn_mfma_f32_16x16x16f16, Half4, 2, 4, a, b, c, 0, 0, 0)
#if defined(__gfx908__)
FS_AMD_INSTRUCTION(mfma_bf16_k8, __builtin_amdgcn_mfma_f32_16x16x8bf16, Short2, 1, 4, a, b, c, 0, 0, 0)
#else
FS_AMD_INSTRUCTION(mfma_bf16, __builtin_amdgcn_mfma_f32_16x16x16bf16_1k, Short4, 2, 4, a, b, c, 0, 0, 0)
#endif
#if defined(FATSHIP_HAS_FP8)
// The same instruction reads FNUZ on gfx942 and OCP on gfx950.
FS_AMD_INSTRUCTION(mfma_fp8, __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8, u64, 2, 4, a, b, c, 0, 0, 0)
#endif
#endif

#if defined(FATSHIP_HAS_MMA_SM80)
#define FS_PTX_INSTRUCTION(name, opcode)                                                            \
    FS_DEVICE Floats<4> name(Words<4> a, Words<2> b, Floats<4> c) {                                 \
        asm volatile(opcode " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"      \
            : "+f"(c.at[0]), "+f"(c.at[1]), "+f"(c.at[2]), "+f"(c.at[3])                            \
            : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[0]), "r"(b.at[1])); \
        return c;                                                                                   \
    }

FS_PTX_INSTRUCTION(mma_f16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
FS_PTX_INSTRUCTION(mma_bf16, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
#if defined(FATSHIP_HAS_FP8)
FS_PTX_INSTRUCTION(mma_fp8, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32")
#endif

// Four matrices of 8 rows by 16 bytes from shared memory. Lane l gives the address of row l % 8 of matrix l / 8.
FS_DEVICE Words<4> load_matrices(const u8* row) {
    Words<4> out;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(out.at[0]), "=r"(out.at[1]), "=r"(out.at[2]), "=r"(out.at[3])
                 : "r"(u32(__cvta_generic_to_shared(row)))
                 : "memory");
    return out;
}
#endif

}  // namespace fs
#endif
