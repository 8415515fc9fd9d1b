// The portable GEMM: each thread sums an 8 x 8 patch of the block's tile in f32.
#include "gemm_tile.h"

namespace fs {

constexpr int kDepth = 16;
constexpr int kPatch = 8;

struct alignas(16) Quad {
    float at[4];
};

union GemmShared {
    // Transposed, so that a thread reads four neighbouring rows at once. The padding spreads the banks.
    Quad operand[2][kDepth][kTile / 4 + 1];
    Band band;
};
static_assert(sizeof(GemmShared) <= FATSHIP_LDS_BYTES, "gemm needs more LDS than this arch has");

template <class T>
FS_DEVICE void gemm(const typename T::Bits* a, const typename T::Bits* b, void* c, int m, int n, int k,
                    int out_type) {
    constexpr int per_chunk = kPerChunk<typename T::Bits>;
    constexpr int row_chunks = kDepth / per_chunk;
    constexpr int loads = kTile * row_chunks / kThreads;
    FS_SHARED GemmShared shared;

    const Origin origin = tile_origin(n);
    const int thread = thread_index();
    const int load_row = thread / row_chunks, load_depth = thread % row_chunks * per_chunk;
    // A patch is eight neighbouring rows by two runs of four columns, half a tile apart.
    const int down = thread / 16, across = thread % 16;

    float sum[kPatch][kPatch] = {};
    // Each turn fetches the next slice of k into registers and meanwhile multiplies the one before it.
    FS_NO_UNROLL
    for (int depth = 0;; depth += kDepth) {
        Chunk next[2][loads];
        FS_UNROLL
        for (int i = 0; i < loads; ++i) {
            const int row = load_row + i * (kTile / loads);
            next[0][i] = load_operand(a, origin.row + row, m, depth + load_depth, k);
            next[1][i] = load_operand(b, origin.col + row, n, depth + load_depth, k);
        }
        if (depth > 0) {
            FS_UNROLL_BY_4
            for (int d = 0; d < kDepth; ++d) {
                const Quad left[2] = {shared.operand[0][d][down * 2], shared.operand[0][d][down * 2 + 1]};
                const Quad right[2] = {shared.operand[1][d][across], shared.operand[1][d][across + 16]};
                FS_UNROLL
                for (int i = 0; i < kPatch; ++i) {
                    FS_UNROLL
                    for (int j = 0; j < kPatch; ++j) sum[i][j] += left[i / 4].at[i % 4] * right[j / 4].at[j % 4];
                }
            }
            barrier();
        }
        if (depth >= k) break;
        FS_UNROLL
        for (int i = 0; i < loads; ++i) {
            const int row = load_row + i * (kTile / loads);
            FS_UNROLL
            for (int e = 0; e < per_chunk; ++e) {
                shared.operand[0][load_depth + e][row / 4].at[row % 4] = element<T>(next[0][i], e);
                shared.operand[1][load_depth + e][row / 4].at[row % 4] = element<T>(next[1][i], e);
            }
        }
        barrier();
    }

    FS_NO_UNROLL
    for (int first_row = 0; first_row < kTile; first_row += kBandRows) {
        if (down * kPatch / kBandRows == first_row / kBandRows) {
            FS_UNROLL
            for (int i = 0; i < kPatch; ++i) {
                FS_UNROLL
                for (int j = 0; j < kPatch; ++j) {
                    shared.band[down * kPatch % kBandRows + i][j / 4 * 64 + across * 4 + j % 4] = sum[i][j];
                }
            }
        }
        barrier();
        store_band(shared.band, origin, first_row, c, m, n, out_type);
        barrier();
    }
}

}  // namespace fs

FS_KERNEL void gemm_f32(const fs::u32* a, const fs::u32* b, void* c, int m, int n, int k, int out_type) {
    fs::gemm<fs::F32>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_f16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::gemm<fs::F16>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_bf16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::gemm<fs::BF16>(a, b, c, m, n, k, out_type);
}
