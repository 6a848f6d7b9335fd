#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "cub_peers.cuh"

namespace bench {
namespace {

struct LineOf {
    int log2_length;
    __host__ __device__ int operator()(int i) const { return i >> log2_length; }
};

template <class Keys>
Launch sum_by_key(Keys keys, const double *x, int n, double *out) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, x, out, n);
    });
}

} // namespace

template <class T>
Launch cub_inclusive_sum(const T *x, int n, T *out) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, n);
    });
}

template Launch cub_inclusive_sum(const double *, int, double *);
template Launch cub_inclusive_sum(const float *, int, float *);
template Launch cub_inclusive_sum(const int64_t *, int, int64_t *);
template Launch cub_inclusive_sum(const int32_t *, int, int32_t *);

Launch cub_exclusive_sum(const double *x, int n, double *out) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, x, out, n);
    });
}

Launch cub_sum_segments(const double *x, const int8_t *mark, int n, double *out) {
    return sum_by_key(mark, x, n, out);
}

Launch cub_sum_lines(const double *x, int log2_length, int n, double *out) {
    const thrust::counting_iterator<int> place(0);
    return sum_by_key(thrust::make_transform_iterator(place, LineOf{log2_length}), x, n, out);
}

} // namespace bench
