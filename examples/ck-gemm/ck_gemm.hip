// composable_kernel's GEMM on the matrix cores, one wave to each 32 by 32 tile.
#include "gemm.h"

#include <ck/ck.hpp>
#include <ck/tensor_operation/gpu/device/impl/device_gemm_xdl.hpp>
#include <ck/tensor_operation/gpu/element/element_wise_operation.hpp>

namespace device = ck::tensor_operation::device;
using Rows = ck::tensor_layout::gemm::RowMajor;
using Columns = ck::tensor_layout::gemm::ColumnMajor;
using Same = ck::tensor_operation::element_wise::PassThrough;
using Loaders = ck::Sequence<4, 16, 1>;
using Order = ck::Sequence<1, 0, 2>;

using Gemm = device::DeviceGemmXdl<
    float, float, float, float, Rows, Columns, Rows, Same, Same, Same,
    device::GemmSpecialization::Default,
    64, 32, 32, 4, 4,                      // threads, and the tile
    32, 32, 1, 1,                          // the matrix instruction, and how many of them a wave
    Loaders, Order, Order, 2, 4, 4, true,  // how A is loaded
    Loaders, Order, Order, 2, 4, 4, true,  // how B is loaded
    7, 1>;                                 // how C is stored

bool ck_gemm(const float* a, const float* b, float* c, int n) {
    const auto argument = Gemm::MakeArgument(a, b, c, n, n, n, n, n, n, Same{}, Same{}, Same{});
    if (!Gemm::IsSupportedArgument(argument)) return false;
    Gemm::MakeInvoker().Run(argument);
    return true;
}
