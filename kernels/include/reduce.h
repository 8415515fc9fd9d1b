// Reductions over 32 threads and over a block. They work in groups of 32 on wave64 too, so that launch shapes
// and rounding are the same on every arch.
#pragma once
#include "portable.h"

namespace fs {

constexpr int kGroup = 32;

struct Sum {
    static FS_DEVICE float of(float a, float b) { return a + b; }
};

struct Max {
    static FS_DEVICE float of(float a, float b) { return a > b ? a : b; }
};

// Every thread of the group must call this, and every one gets the result.
template <class Op>
FS_DEVICE float reduce_group(float value) {
    FS_UNROLL
    for (int mask = kGroup / 2; mask > 0; mask /= 2) value = Op::of(value, shuffle_xor(value, mask));
    return value;
}

// The same for a block. Each call in a kernel needs a `partial` of its own, which saves a second barrier.
template <class Op>
FS_DEVICE float reduce_block(float value, float (&partial)[kThreads / kGroup]) {
    value = reduce_group<Op>(value);
    if (thread_index() % kGroup == 0) partial[thread_index() / kGroup] = value;
    barrier();
    value = partial[0];
    FS_UNROLL
    for (int group = 1; group < kThreads / kGroup; ++group) value = Op::of(value, partial[group]);
    return value;
}

}  // namespace fs
