#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "cub_peers.cuh"

namespace bench {
namespace {

template <class From, class T>
Launch select_flagged(From from, const int8_t *mask, int n, T *list, int64_t *count) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::Flagged(scratch, bytes, from, mask, list, count, n);
    });
}

} // namespace

Launch cub_pack_values(const double *x, const int8_t *mask, int n, double *values, int64_t *count) {
    return select_flagged(x, mask, n, values, count);
}

Launch cub_pack_indices(const int8_t *mask, int n, int32_t *indices, int64_t *count) {
    return select_flagged(thrust::counting_iterator<int32_t>(0), mask, n, indices, count);
}

Launch cub_sort_pairs(const uint32_t *key, const int32_t *value, int n, int key_bits,
                      uint32_t *sorted_key, int32_t *sorted_value) {
    return with_scratch([=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key, sorted_key, value, sorted_value,
                                               n, 0, key_bits);
    });
}

} // namespace bench
