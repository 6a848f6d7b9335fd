#include <cub/device/device_histogram.cuh>

#include "cub_peers.cuh"

namespace bench {

template <class T>
Launch cub_histogram_even(const T *x, int n, T lo, T hi, int bins, uint32_t *counts) {
    return with_scratch(
        [=](void *scratch, size_t &bytes) {
            return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, bins + 1, lo, hi,
                                                       n);
        },
        sizeof(uint32_t) << 31);
}

template Launch cub_histogram_even(const double *, int, double, double, int, uint32_t *);
template Launch cub_histogram_even(const float *, int, float, float, int, uint32_t *);
template Launch cub_histogram_even(const int64_t *, int, int64_t, int64_t, int, uint32_t *);
template Launch cub_histogram_even(const int32_t *, int, int32_t, int32_t, int, uint32_t *);

Launch cub_histogram_range(const double *x, int n, const double *edges, int bins,
                           uint32_t *counts) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramRange(scratch, bytes, x, counts, bins + 1, edges, n);
    });
}

} // namespace bench
