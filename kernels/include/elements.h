// Element types, and moving them 16 bytes at a time through rows of any length.
#pragma once
#include "portable.h"

namespace fs {

struct F32 {
    using Bits = u32;
    static FS_DEVICE float decode(Bits bits) { return float_of(bits); }
    static FS_DEVICE Bits encode(float value) { return bits_of(value); }
};

struct F16 {
    using Bits = u16;
    static FS_DEVICE float decode(Bits bits) { return from_half(bits); }
    static FS_DEVICE Bits encode(float value) { return to_half(value); }
};

struct BF16 {
    using Bits = u16;
    static FS_DEVICE float decode(Bits bits) { return float_of(u32(bits) << 16); }
    static FS_DEVICE Bits encode(float value) {
        const u32 bits = bits_of(value);
        // Rounding a NaN's payload could carry it into infinity or zero.
        if (value != value) return 0x7fc0;
        return Bits((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    }
};

// The values of a GEMM's `out_type` argument.
enum OutType { kOutF32 = 0, kOutF16 = 1, kOutBF16 = 2 };

// The widest access that every GPU has.
struct alignas(16) Chunk {
    u32 word[4];
};

template <class Bits>
constexpr int kPerChunk = 16 / sizeof(Bits);

// Element `index` of a chunk. The index must be a constant after unrolling, or the chunk leaves its registers.
template <class T>
FS_DEVICE float element(const Chunk& chunk, int index) {
    constexpr int size = sizeof(typename T::Bits);
    return T::decode(typename T::Bits(chunk.word[index * size / 4] >> (index * size % 4 * 8)));
}

// Sets element `index` of a chunk that began as zeros.
template <class T>
FS_DEVICE void set_element(Chunk& chunk, int index, float value) {
    constexpr int size = sizeof(typename T::Bits);
    chunk.word[index * size / 4] |= u32(T::encode(value)) << (index * size % 4 * 8);
}

// The chunk at `first` in a row of `length` elements, with zeros past the row's end. Rows follow each other
// without padding, so they are aligned only if their length is a whole number of chunks.
template <class Bits>
FS_DEVICE Chunk load_chunk(const Bits* row, int first, int length) {
    constexpr int width = sizeof(Bits) * 8;
    if (first >= length) return Chunk{};
    if (length % kPerChunk<Bits> == 0) return *reinterpret_cast<const Chunk*>(row + first);
    // Shifting the elements in keeps this a short loop over registers, which compiles quickly.
    u64 low = 0, high = 0;
    FS_NO_UNROLL
    for (int i = 0; i < kPerChunk<Bits>; ++i) {
        const u64 bits = i < length - first ? row[first + i] : 0;
        low = low >> width | high << (64 - width);
        high = high >> width | bits << (64 - width);
    }
    return Chunk{{u32(low), u32(low >> 32), u32(high), u32(high >> 32)}};
}

// The reverse of load_chunk, for `first < length`. Nothing is written past the row's end.
template <class Bits>
FS_DEVICE void store_chunk(Bits* row, int first, int length, const Chunk& chunk) {
    constexpr int width = sizeof(Bits) * 8;
    if (length % kPerChunk<Bits> == 0) {
        *reinterpret_cast<Chunk*>(row + first) = chunk;
        return;
    }
    u64 low = chunk.word[0] | u64(chunk.word[1]) << 32, high = chunk.word[2] | u64(chunk.word[3]) << 32;
    FS_NO_UNROLL
    for (int i = 0; i < kPerChunk<Bits> && i < length - first; ++i) {
        row[first + i] = Bits(low);
        low = low >> width | high << (64 - width);
        high >>= width;
    }
}

}  // namespace fs
