// y = x / sqrt(mean(x * x) + epsilon) * weight, one block a row. The second read of the row hits the cache.
#include "elements.h"
#include "reduce.h"

namespace fs {

template <class T>
FS_DEVICE void rmsnorm(const typename T::Bits* x, const typename T::Bits* weight, typename T::Bits* y, int cols,
                       float epsilon) {
    constexpr int per_chunk = kPerChunk<typename T::Bits>;
    FS_SHARED float partial[kThreads / kGroup];
    x += u64(block_index()) * cols;
    y += u64(block_index()) * cols;

    float squares = 0;
    for (int first = thread_index() * per_chunk; first < cols; first += kThreads * per_chunk) {
        const Chunk in = load_chunk(x, first, cols);
        FS_UNROLL
        for (int i = 0; i < per_chunk; ++i) squares += element<T>(in, i) * element<T>(in, i);
    }
    const float scale = inverse_root(reduce_block<Sum>(squares, partial) / float(cols) + epsilon);

    for (int first = thread_index() * per_chunk; first < cols; first += kThreads * per_chunk) {
        const Chunk in = load_chunk(x, first, cols), gain = load_chunk(weight, first, cols);
        Chunk out = {};
        FS_UNROLL
        for (int i = 0; i < per_chunk; ++i) set_element<T>(out, i, element<T>(in, i) * scale * element<T>(gain, i));
        store_chunk(y, first, cols, out);
    }
}

}  // namespace fs

FS_KERNEL void rmsnorm_f32(const fs::u32* x, const fs::u32* weight, fs::u32* y, int cols, float epsilon) {
    fs::rmsnorm<fs::F32>(x, weight, y, cols, epsilon);
}

FS_KERNEL void rmsnorm_f16(const fs::u16* x, const fs::u16* weight, fs::u16* y, int cols, float epsilon) {
    fs::rmsnorm<fs::F16>(x, weight, y, cols, epsilon);
}

FS_KERNEL void rmsnorm_bf16(const fs::u16* x, const fs::u16* weight, fs::u16* y, int cols, float epsilon) {
    fs::rmsnorm<fs::BF16>(x, weight, y, cols, epsilon);
}
