// The CPU implementation of kernels/include/instructions.h.
//
// Each layout says in which lane, and where in that lane's registers, a matrix element lies. That is the
// direction in which the vendors' ISA manuals state it and the reverse of the kernels' index logic, so the two
// check each other. It proves the kernels against these layouts, not against a chip.
#pragma once
#include "emulate.h"

namespace {
#include "registers.h"

namespace fs {

struct Place {
    int lane, slot;
};

// `a(i, k)` places A[i][k], `b(i, j, k)` the copy of B[j][k] that row i uses, and `d(i, j)` the result.
struct LayoutGfx11 {
    static constexpr int kLanes = 32, kCols = 16, kDepth = 16;
    // The operands stand in both halves of the wave. Reading both catches a half that was left stale.
    static Place a(int i, int k) { return {i + i % 2 * 16, k}; }
    static Place b(int i, int j, int k) { return {j + i % 2 * 16, k}; }
    static Place d(int i, int j) { return {j + i % 2 * 16, i / 2}; }
};

// RDNA4 and gfx1250, where the halves of the wave take turns at `run` values of k.
template <int depth, int run>
struct LayoutGfx12 {
    static constexpr int kLanes = 32, kCols = 16, kDepth = depth;
    static Place a(int i, int k) { return {i + k / run % 2 * 16, k / (run * 2) * run + k % run}; }
    static Place b(int, int j, int k) { return a(j, k); }
    static Place d(int i, int j) { return {j + i / 8 * 16, i % 8}; }
};

template <int depth>
struct LayoutMfma {
    static constexpr int kLanes = 64, kCols = 16, kDepth = depth;
    static Place a(int i, int k) { return {i + k / (depth / 4) * 16, k % (depth / 4)}; }
    static Place b(int, int j, int k) { return a(j, k); }
    static Place d(int i, int j) { return {j + i / 4 * 16, i % 4}; }
};

// PTX's m16n8k16 and m16n8k32, with `packed` elements in a register.
template <int packed>
struct LayoutMma {
    static constexpr int kLanes = 32, kCols = 8, kDepth = packed * 8;
    static Place a(int i, int k) { return {i % 8 * 4 + k / packed % 4, (k / (packed * 4) * 2 + i / 8) * packed + k % packed}; }
    static Place b(int, int j, int k) { return {j * 4 + k / packed % 4, k / (packed * 4) * packed + k % packed}; }
    static Place d(int i, int j) { return {i % 8 * 4 + j / 2, i / 8 * 2 + j % 2}; }
};

struct ReadF16 {
    static constexpr int kBits = 16;
    static float decode(unsigned bits) { return from_half(static_cast<unsigned short>(bits)); }
};

struct ReadBF16 {
    static constexpr int kBits = 16;
    static float decode(unsigned bits) { return float_of(bits << 16); }
};

struct ReadFp8 {
    static constexpr int kBits = 8;
    static float decode(unsigned bits) {
#if defined(FATSHIP_HAS_FP8_FNUZ)
        if (bits == 0x80) return NAN;
        const float rebias = 0x1p119f;
#else
        if ((bits & 0x7f) == 0x7f) return NAN;
        const float rebias = 0x1p120f;
#endif
        return float_of((bits & 0x80) << 24 | (bits & 0x7f) << 20) * rebias;
    }
};

template <class Read, int words>
void unpack(const Words<words>& packed, float* values) {
    constexpr int per_word = 32 / Read::kBits;
    for (int i = 0; i < words * per_word; ++i) {
        values[i] = Read::decode(packed.at[i / per_word] >> i % per_word * Read::kBits & ((1u << Read::kBits) - 1));
    }
}

template <class Layout, class Read, int a_words, int b_words, int sums>
Floats<sums> multiply(Words<a_words> a, Words<b_words> b, Floats<sums> c) {
    struct Lane {
        float a[a_words * 32 / Read::kBits], b[b_words * 32 / Read::kBits];
        Floats<sums> d;
    } mine;
    unpack<Read>(a, mine.a);
    unpack<Read>(b, mine.b);
    mine.d = c;
    return across_lanes<Layout::kLanes>(mine, [](Lane* lane) {
               for (int i = 0; i < 16; ++i) {
                   for (int j = 0; j < Layout::kCols; ++j) {
                       float sum = 0;
                       for (int k = 0; k < Layout::kDepth; ++k) {
                           const Place left = Layout::a(i, k), right = Layout::b(i, j, k);
                           sum += lane[left.lane].a[left.slot] * lane[right.lane].b[right.slot];
                       }
                       lane[Layout::d(i, j).lane].d.at[Layout::d(i, j).slot] += sum;
                   }
               }
           }).d;
}

#define FS_EMULATED(name, Read, a_words, b_words, sums, ...)                       \
    inline Floats<sums> name(Words<a_words> a, Words<b_words> b, Floats<sums> c) { \
        return multiply<__VA_ARGS__, Read>(a, b, c);                               \
    }

FS_EMULATED(wmma_gfx11_f16, ReadF16, 8, 8, 8, LayoutGfx11)
FS_EMULATED(wmma_gfx11_bf16, ReadBF16, 8, 8, 8, LayoutGfx11)
FS_EMULATED(wmma_gfx12_f16, ReadF16, 4, 4, 8, LayoutGfx12<16, 4>)
FS_EMULATED(wmma_gfx12_bf16, ReadBF16, 4, 4, 8, LayoutGfx12<16, 4>)
FS_EMULATED(wmma_gfx12_fp8, ReadFp8, 2, 2, 8, LayoutGfx12<16, 8>)
FS_EMULATED(wmma_gfx1250_fp8, ReadFp8, 8, 8, 8, LayoutGfx12<64, 8>)
FS_EMULATED(mfma_f16, ReadF16, 2, 2, 4, LayoutMfma<16>)
FS_EMULATED(mfma_bf16, ReadBF16, 2, 2, 4, LayoutMfma<16>)
FS_EMULATED(mfma_bf16_k8, ReadBF16, 1, 1, 4, LayoutMfma<8>)
FS_EMULATED(mfma_fp8, ReadFp8, 2, 2, 4, LayoutMfma<32>)
FS_EMULATED(mma_f16, ReadF16, 4, 2, 4, LayoutMma<2>)
FS_EMULATED(mma_bf16, ReadBF16, 4, 2, 4, LayoutMma<2>)
FS_EMULATED(mma_fp8, ReadFp8, 4, 2, 4, LayoutMma<4>)

// ldmatrix.x4: four lanes share each row of 16 bytes, and word m of a lane comes from matrix m.
inline Words<4> load_matrices(const unsigned char* row) {
    struct Lane {
        const unsigned char* row;
        Words<4> out;
    };
    return across_lanes<32>(Lane{row, {}}, [](Lane* lane) {
               for (int source = 0; source < 32; ++source) {
                   for (int word = 0; word < 4; ++word) {
                       memcpy(&lane[source % 8 * 4 + word].out.at[source / 8], lane[source].row + word * 4, 4);
                   }
               }
           }).out;
}

}  // namespace fs
}  // namespace
