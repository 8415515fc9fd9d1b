// Softmax over each row, one block a row. An entry of minus infinity is masked out, and a row of nothing else
// gives zeros.
#include "elements.h"
#include "reduce.h"

namespace fs {

// The running maximum starts finite, so that a masked entry gives exp(-inf) and never exp(-inf + inf).
constexpr float kLowest = -3.402823466e38f;

FS_DEVICE float exponential(float value) { return power_of_two(value * 1.442695041f); }

template <class T>
FS_DEVICE void softmax(const typename T::Bits* x, typename T::Bits* y, int cols) {
    constexpr int per_chunk = kPerChunk<typename T::Bits>;
    FS_SHARED float partial[2][kThreads / kGroup];
    x += u64(block_index()) * cols;
    y += u64(block_index()) * cols;

    // One pass finds both maximum and sum: the sum is rescaled whenever the maximum rises.
    float peak = kLowest, sum = 0;
    for (int first = thread_index() * per_chunk; first < cols; first += kThreads * per_chunk) {
        const Chunk in = load_chunk(x, first, cols);
        const float before = peak;
        FS_UNROLL
        for (int i = 0; i < per_chunk; ++i) peak = i < cols - first ? Max::of(peak, element<T>(in, i)) : peak;
        sum *= exponential(before - peak);
        FS_UNROLL
        for (int i = 0; i < per_chunk; ++i) sum += i < cols - first ? exponential(element<T>(in, i) - peak) : 0;
    }
    const float row_peak = reduce_block<Max>(peak, partial[0]);
    const float row_sum = reduce_block<Sum>(sum * exponential(peak - row_peak), partial[1]);
    const float scale = row_sum == 0 ? 0 : 1 / row_sum;

    for (int first = thread_index() * per_chunk; first < cols; first += kThreads * per_chunk) {
        const Chunk in = load_chunk(x, first, cols);
        Chunk out = {};
        FS_UNROLL
        for (int i = 0; i < per_chunk; ++i) set_element<T>(out, i, exponential(element<T>(in, i) - row_peak) * scale);
        store_chunk(y, first, cols, out);
    }
}

}  // namespace fs

FS_KERNEL void softmax_f32(const fs::u32* x, fs::u32* y, int cols) { fs::softmax<fs::F32>(x, y, cols); }
FS_KERNEL void softmax_f16(const fs::u16* x, fs::u16* y, int cols) { fs::softmax<fs::F16>(x, y, cols); }
FS_KERNEL void softmax_bf16(const fs::u16* x, fs::u16* y, int cols) { fs::softmax<fs::BF16>(x, y, cols); }
