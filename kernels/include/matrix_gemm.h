// The GEMM around a matrix instruction. It moves bytes and never looks at an element, so one body serves f16,
// bf16 and FP8 on every unit of matrix_units.h.
#pragma once
#include "gemm_tile.h"
#include "matrix_units.h"

namespace fs {

// Chunks of k that a row holds at a time. One more of padding puts eight neighbouring rows in different banks.
constexpr int kSliceChunks = 4;

union MatrixShared {
    // Two stages of A and B: one is filled while the other is read, so a slice costs one barrier.
    Chunk operand[2][2][kTile][kSliceChunks + 1];
    Band band;
};
static_assert(sizeof(MatrixShared) <= FATSHIP_LDS_BYTES, "the matrix GEMM needs more LDS than this arch has");

template <class Unit, class Bits>
FS_DEVICE void matrix_gemm(const Bits* a, const Bits* b, void* c, int m, int n, int k, int out_type) {
    static_assert(Unit::kLanes == kWave, "this matrix instruction needs another wave size than this arch has");
    // A wave owns one band of rows, or on wave32 half of one.
    constexpr int waves_across = kThreads / kWave / (kTile / kBandRows);
    constexpr int down = kBandRows / 16, across = kTile / waves_across / 16;
    constexpr int loads = kTile * kSliceChunks / kThreads;
    constexpr int slice = kSliceChunks * kPerChunk<Bits>;
    FS_SHARED MatrixShared shared;

    const Origin origin = tile_origin(n);
    const int thread = thread_index(), lane = thread % kWave, wave = thread / kWave;
    const int wave_row = wave / waves_across * kBandRows, wave_col = wave % waves_across * across * 16;
    const int load_row = thread / kSliceChunks, chunk = thread % kSliceChunks;

    Floats<Unit::kSums> sum[down][across] = {};
    // Each turn fetches the next slice of k into registers and meanwhile multiplies the one before it.
    FS_NO_UNROLL
    for (int depth = 0, stage = 0;; depth += slice, stage ^= 1) {
        Chunk next[2][loads];
        FS_UNROLL
        for (int i = 0; i < loads; ++i) {
            const int row = load_row + i * (kTile / loads), first = depth + chunk * kPerChunk<Bits>;
            next[0][i] = load_operand(a, origin.row + row, m, first, k);
            next[1][i] = load_operand(b, origin.col + row, n, first, k);
        }
        if (depth > 0) {
            FS_UNROLL
            for (int byte = 0; byte < kSliceChunks * 16; byte += Unit::kStep) {
                typename Unit::Operand left[down];
                FS_UNROLL
                for (int i = 0; i < down; ++i) {
                    const Chunk* row = shared.operand[stage ^ 1][0][wave_row + i * 16 + lane % 16];
                    left[i] = Unit::load(reinterpret_cast<const u8*>(row) + byte, lane);
                }
                FS_UNROLL
                for (int j = 0; j < across; ++j) {
                    const Chunk* row = shared.operand[stage ^ 1][1][wave_col + j * 16 + lane % 16];
                    const typename Unit::Operand right = Unit::load(reinterpret_cast<const u8*>(row) + byte, lane);
                    FS_UNROLL
                    for (int i = 0; i < down; ++i) sum[i][j] = Unit::multiply(left[i], right, sum[i][j]);
                }
            }
        }
        if (depth >= k) break;
        FS_UNROLL
        for (int i = 0; i < loads; ++i) {
            shared.operand[stage][0][load_row + i * (kTile / loads)][chunk] = next[0][i];
            shared.operand[stage][1][load_row + i * (kTile / loads)][chunk] = next[1][i];
        }
        barrier();
    }

    FS_NO_UNROLL
    for (int first_row = 0; first_row < kTile; first_row += kBandRows) {
        barrier();
        if (wave_row == first_row) {
            FS_UNROLL
            for (int unit = 0; unit < down * across; ++unit) {
                const int i = unit / across, j = unit % across;
                FS_UNROLL
                for (int e = 0; e < Unit::kSums; ++e) {
                    shared.band[i * 16 + Unit::row(lane, e)][wave_col + j * 16 + Unit::col(lane, e)] = sum[i][j].at[e];
                }
            }
        }
        barrier();
        store_band(shared.band, origin, first_row, c, m, n, out_type);
    }
}

}  // namespace fs
