// What all GEMMs share. They compute C = A * transpose(B) for row-major A[m][k], B[n][k] and C[m][n], and a
// block owns one 128 x 128 tile of C.
#pragma once
#include "elements.h"

namespace fs {

constexpr int kTile = 128;

// Results leave through shared memory, one band of rows at a time. The stores are then coalesced whatever
// the accumulator layout, and one short loop serves every output type.
constexpr int kBandRows = 32;
constexpr int kBandPitch = kTile + 4;
using Band = float[kBandRows][kBandPitch];

// The first row and column of this block's tile.
struct Origin {
    int row, col;
};

FS_DEVICE Origin tile_origin(int n) {
    const int across = (n - 1) / kTile + 1;
    return {block_index() / across * kTile, block_index() % across * kTile};
}

// A chunk of a matrix with `rows` rows of `k` elements, with zeros outside it.
template <class Bits>
FS_DEVICE Chunk load_operand(const Bits* matrix, int row, int rows, int first, int k) {
    return row < rows ? load_chunk(matrix + u64(row) * k, first, k) : Chunk{};
}

FS_DEVICE void store_band(const Band& band, Origin origin, int first_row, void* c, int m, int n, int out_type) {
    const int col = thread_index() % kTile;
    if (col >= n - origin.col) return;
    const int rows = m - origin.row - first_row;
    FS_NO_UNROLL
    for (int row = thread_index() / kTile; row < kBandRows && row < rows; row += kThreads / kTile) {
        const u64 at = u64(origin.row + first_row + row) * n + origin.col + col;
        const float value = band[row][col];
        if (out_type == kOutF32) {
            static_cast<float*>(c)[at] = value;
        } else {
            static_cast<u16*>(c)[at] = out_type == kOutF16 ? F16::encode(value) : BF16::encode(value);
        }
    }
}

}  // namespace fs
