// Runs one kernel on the best SYCL device, and checks every result on the host.

#include <sycl/sycl.hpp>

#include <cstdio>
#include <vector>

int main() try {
    constexpr int count = 4096;
    // Small whole numbers are exact in a float, so the results can be compared for equality.
    std::vector<float> x(count), y(count, 1.0f);
    for (int i = 0; i < count; i++) x[i] = float(i);

    sycl::queue queue;
    const sycl::device device = queue.get_device();
    std::printf("device: %s (%s)\n", device.is_gpu() ? "gpu" : "cpu",
                device.get_info<sycl::info::device::name>().c_str());
    {
        sycl::buffer xs(x), ys(y);
        queue.submit([&](sycl::handler& commands) {
            sycl::accessor in(xs, commands, sycl::read_only);
            sycl::accessor out(ys, commands, sycl::read_write);
            commands.parallel_for<class Saxpy>(count, [=](sycl::id<1> i) { out[i] += 3.0f * in[i]; });
        });
        queue.wait_and_throw();
    }

    int wrong = 0;
    for (int i = 0; i < count; i++) wrong += y[i] != float(3 * i + 1);
    std::printf("saxpy: %d of %d results right\n", count - wrong, count);
    return wrong != 0;
} catch (const sycl::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
