#include <cstdio>
#include <string>
#include <vector>

#include "saxpy.h"

int main(int argc, char** argv) {
    if (argc > 1 && std::string(argv[1]) == "--version") {
        std::puts("saxpy " VERSION);
        return 0;
    }
    const int n = 1000;
    std::vector<float> x(n, 2);
    std::vector<float> y(n, 1);
    if (const char* error = saxpy(n, 3, x.data(), y.data())) {
        std::fprintf(stderr, "error: %s\n", error);
        return 1;
    }
    bool is_right = y == std::vector<float>(n, 7);
    std::puts(is_right ? "all results right" : "wrong results");
    return is_right ? 0 : 1;
}
