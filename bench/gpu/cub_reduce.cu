#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "cub_peers.cuh"

namespace bench {

template <class T>
Launch cub_min(const T *x, int n, T *min) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Min(scratch, bytes, x, min, n);
    });
}

template <class T>
Launch cub_sum(const T *x, int n, T *sum) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, x, sum, n);
    });
}

template Launch cub_min(const double *, int, double *);
template Launch cub_min(const float *, int, float *);
template Launch cub_min(const int64_t *, int, int64_t *);
template Launch cub_min(const int32_t *, int, int32_t *);
template Launch cub_sum(const double *, int, double *);
template Launch cub_sum(const float *, int, float *);
template Launch cub_sum(const int64_t *, int, int64_t *);
template Launch cub_sum(const int32_t *, int, int32_t *);

template <class T>
Launch cub_minloc(const T *x, int n, T *min, int64_t *index) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ArgMin(scratch, bytes, x, min, index, n);
    });
}

template Launch cub_minloc(const double *, int, double *, int64_t *);
template Launch cub_minloc(const float *, int, float *, int64_t *);
template Launch cub_minloc(const int64_t *, int, int64_t *, int64_t *);
template Launch cub_minloc(const int32_t *, int, int32_t *, int64_t *);

Launch cub_min_of_lines(const double *x, int lines, const int *begin, const int *end, double *min) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceSegmentedReduce::Min(scratch, bytes, x, min, lines, begin, end);
    });
}

} // namespace bench
