/* Built with --use_fast_math, which flushes subnormal floats in ordinary code. */
#include "offers.cuh"

namespace {

__global__ void twice(float *x) {
    *x += *x;
}

} // namespace

void test_fast_math() {
    const DeviceArray<float> tiny(1, std::numeric_limits<float>::denorm_min());
    twice<<<1, 1>>>(tiny.get());
    expect(tiny.read()[0] == 0, "this file is built with --use_fast_math");

    check_edge_values<float>("fast-math float");
}
