// The right answers, from plain kernels that share nothing with the library.
#pragma once

#include "data.cuh"

namespace bench {

// Laid out as the data are. At most one is set.
struct Mask {
    const int8_t *narrow = nullptr;
    const int32_t *wide = nullptr;
};

template <class T>
struct Reduced {
    const T *value;
    const int64_t *index; // for a sum, the number of terms
};

// One result for each line; see Grid::lines.
template <class T>
Reduced<T> reference_reduce(cuatom_op op, const T *x, const Grid &grid, unsigned kept = 0,
                            Mask mask = {});

cuatom_extrema_record reference_extrema(const double *x, const Grid &grid, Mask mask = {});

struct Binning {
    int64_t bins;
    double lo, hi;
    const double *edges = nullptr; // on the device; without them the bins are even
};

// The weight in each bin of x, or of (x, y). `y` and `weights` may be null.
template <class T>
const double *reference_histogram(const T *x, const T *y, const double *weights, int64_t n,
                                  Binning binning);

// Inclusive sums along a dimension, into a dense array.
const double *reference_scan_along(const double *x, const Grid &grid, int dim);

const double *reference_scan_segments(const double *x, const int8_t *mark, int64_t n);

// Each slot's lowest x, none of which is negative, and where it first occurs.
Reduced<double> reference_scatter_min(const double *x, const int32_t *slot, int64_t n,
                                      int64_t slots);

const double *filled(int64_t n, double value);

} // namespace bench
