// How each family of matrix instructions spreads a 16 x 16 product over the lanes of a wave.
//
// Lane l always reads from row l % 16 of an operand. A unit says which bytes of that row (`load`), how many
// bytes of k one `multiply` uses up (`kStep`), and where element e of a lane's result lies (`row`, `col`).
// The order of k within a step does not matter, as long as A and B share it.
#pragma once
#include "instructions.h"

namespace fs {

template <int words>
FS_DEVICE Words<words> load_words(const u8* bytes) {
    return *reinterpret_cast<const Words<words>*>(bytes);
}

// RDNA3: both halves of the wave hold the whole operand, and they take the result's rows in turns.
template <Floats<8> (*instruction)(Words<8>, Words<8>, Floats<8>)>
struct WmmaGfx11 {
    static constexpr int kLanes = 32, kStep = 32, kSums = 8;
    using Operand = Words<8>;
    static FS_DEVICE Operand load(const u8* row, int) { return load_words<8>(row); }
    static FS_DEVICE Floats<8> multiply(Operand a, Operand b, Floats<8> c) { return instruction(a, b, c); }
    static FS_DEVICE int row(int lane, int e) { return e * 2 + lane / 16; }
    static FS_DEVICE int col(int lane, int) { return lane % 16; }
};

// RDNA4 and CDNA: each run of 16 lanes holds its own part of k, and its own run of the result's rows.
template <int lanes, int words, Floats<256 / lanes> (*instruction)(Words<words>, Words<words>, Floats<256 / lanes>)>
struct SplitDepth {
    static constexpr int kLanes = lanes, kStep = lanes / 16 * words * 4, kSums = 256 / lanes;
    using Operand = Words<words>;
    static FS_DEVICE Operand load(const u8* row, int lane) { return load_words<words>(row + lane / 16 * words * 4); }
    static FS_DEVICE Floats<kSums> multiply(Operand a, Operand b, Floats<kSums> c) { return instruction(a, b, c); }
    static FS_DEVICE int row(int lane, int e) { return lane / 16 * kSums + e; }
    static FS_DEVICE int col(int lane, int) { return lane % 16; }
};

#if defined(FATSHIP_HAS_MMA_SM80)
// NVIDIA: two 16 x 8 instructions side by side. Words 0 and 2 of an operand are its first eight rows.
template <Floats<4> (*instruction)(Words<4>, Words<2>, Floats<4>)>
struct MmaPair {
    static constexpr int kLanes = 32, kStep = 32, kSums = 8;
    using Operand = Words<4>;
    static FS_DEVICE Operand load(const u8* row, int lane) { return load_matrices(row + lane / 16 * 16); }
    static FS_DEVICE Floats<8> multiply(Operand a, Operand b, Floats<8> c) {
        const Floats<4> left = instruction(a, {{b.at[0], b.at[2]}}, {{c.at[0], c.at[1], c.at[2], c.at[3]}});
        const Floats<4> right = instruction(a, {{b.at[1], b.at[3]}}, {{c.at[4], c.at[5], c.at[6], c.at[7]}});
        return {{left.at[0], left.at[1], left.at[2], left.at[3], right.at[0], right.at[1], right.at[2], right.at[3]}};
    }
    static FS_DEVICE int row(int lane, int e) { return lane / 4 + e / 2 % 2 * 8; }
    static FS_DEVICE int col(int lane, int e) { return lane % 4 * 2 + e % 2 + e / 4 * 8; }
};
#endif

}  // namespace fs
