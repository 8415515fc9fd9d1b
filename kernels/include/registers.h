// One lane's share of a matrix instruction's operands and results.
#pragma once

namespace fs {

template <int N>
struct alignas(N < 4 ? N * 4 : 16) Words {
    unsigned at[N];
};

template <int N>
struct Floats {
    float at[N];
};

}  // namespace fs
