#include "peer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <cub/device/device_reduce.cuh>

namespace {

void *scratch;
size_t scratch_bytes;
located *result;

void check(cudaError_t error) {
    if (error != cudaSuccess) {
        (void)std::fprintf(stderr, "CUB: %s\n", cudaGetErrorString(error));
        std::abort();
    }
}

template <typename T>
T fetch(const T *from) {
    T value;
    check(cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

#if CUB_VERSION >= 200800
void arg_min(void *temporary, size_t &bytes, const double *x, int64_t n) {
    check(cub::DeviceReduce::ArgMin(temporary, bytes, x, &result->value, &result->index, n));
}

located fetch_arg_min() {
    return fetch(result);
}
#else
using pair = cub::KeyValuePair<int, double>;

void arg_min(void *temporary, size_t &bytes, const double *x, int64_t n) {
    check(cub::DeviceReduce::ArgMin(temporary, bytes, x, reinterpret_cast<pair *>(result), int(n)));
}

located fetch_arg_min() {
    const pair found = fetch(reinterpret_cast<pair *>(result));
    return {found.value, found.key};
}
#endif

void plain_min(void *temporary, size_t &bytes, const double *x, int64_t n) {
    check(cub::DeviceReduce::Min(temporary, bytes, x, &result->value, int(n)));
}

} // namespace

void cub_prepare(int64_t n) {
    size_t for_min = 0, for_minloc = 0;
    check(cudaMalloc(&result, sizeof *result));
    plain_min(nullptr, for_min, nullptr, n);
    arg_min(nullptr, for_minloc, nullptr, n);
    scratch_bytes = 2 * std::max(for_min, for_minloc);
    check(cudaMalloc(&scratch, scratch_bytes));
}

double cub_min(const double *x, int64_t n) {
    plain_min(scratch, scratch_bytes, x, n);
    return fetch(&result->value);
}

located cub_minloc(const double *x, int64_t n) {
    arg_min(scratch, scratch_bytes, x, n);
    return fetch_arg_min();
}
