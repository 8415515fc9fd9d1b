// y = W * x for 4-bit weights. A row of W is padded to whole groups of 32 weights. A group is 16 bytes, low
// nibble first, and has one f16 scale; a weight is (nibble - 8) * scale. Each row gets 32 threads.
#include "elements.h"
#include "reduce.h"

FS_KERNEL void matvec_q4(const fs::u32* weights, const fs::u16* scales, const fs::u32* x, float* y, int rows,
                         int cols) {
    using namespace fs;
    const int row = block_index() * (kThreads / kGroup) + thread_index() / kGroup;
    const int lane = thread_index() % kGroup;
    const int groups = (cols + 31) / 32;

    // A thread takes one word of eight weights at a time, which keeps the reads of both W and x coalesced.
    float sum = 0;
    const int words = row < rows ? groups * 4 : 0;
    for (int word = lane; word < words; word += kGroup) {
        const u32 nibbles = weights[u64(row) * words + word];
        const float scale = from_half(scales[u64(row) * groups + word / 4]);
        // Past `cols` these are zeros, so the padding may hold anything.
        const Chunk inputs[2] = {load_chunk(x, word * 8, cols), load_chunk(x, word * 8 + 4, cols)};
        float part = 0;
        FS_UNROLL
        for (int i = 0; i < 8; ++i) part += float(int(nibbles >> i * 4 & 15) - 8) * element<F32>(inputs[i / 4], i % 4);
        sum += part * scale;
    }
    sum = reduce_group<Sum>(sum);
    if (lane == 0 && row < rows) y[row] = sum;
}
