// CUB's counterparts, with scratch taken ahead, and 32-bit sizes and counters, which suit it best.
#pragma once

#include "row.cuh"

namespace bench {

template <class T>
Launch cub_min(const T *x, int n, T *min);
template <class T>
Launch cub_sum(const T *x, int n, T *sum);
template <class T>
Launch cub_minloc(const T *x, int n, T *min, int64_t *index);
Launch cub_min_of_lines(const double *x, int lines, const int *begin, const int *end, double *min);

// Empty when CUB cannot do it: it keeps a copy of the bins for each block, and finds that copy
// with an int product that overflows past 2^31 counters in all.
template <class T>
Launch cub_histogram_even(const T *x, int n, T lo, T hi, int bins, uint32_t *counts);
Launch cub_histogram_range(const double *x, int n, const double *edges, int bins, uint32_t *counts);

template <class T>
Launch cub_inclusive_sum(const T *x, int n, T *out);
Launch cub_exclusive_sum(const double *x, int n, double *out);
Launch cub_sum_segments(const double *x, const int8_t *mark, int n, double *out);
Launch cub_sum_lines(const double *x, int log2_length, int n, double *out);

Launch cub_pack_values(const double *x, const int8_t *mask, int n, double *values, int64_t *count);
Launch cub_pack_indices(const int8_t *mask, int n, int32_t *indices, int64_t *count);
Launch cub_sort_pairs(const uint32_t *key, const int32_t *value, int n, int key_bits,
                      uint32_t *sorted_key, int32_t *sorted_value);

// Turns CUB's two calls, call(scratch, bytes), into a launch of the second.
template <class Call>
Launch with_scratch(Call call, size_t most_bytes = SIZE_MAX) {
    size_t needed = 0;
    require(call(nullptr, needed));
    if (needed > most_bytes)
        return {};
    void *scratch = take_bytes(static_cast<int64_t>(needed));
    return [=] {
        size_t bytes = needed;
        require(call(scratch, bytes));
    };
}

// Follows a launch with the copy that brings its result to the host.
template <class T>
Launch then_download(const Launch &launch, T *host, const T *device) {
    return [=] {
        launch();
        *host = download(device);
    };
}

} // namespace bench
