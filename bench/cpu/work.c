/* Each operation, with a serial loop that checks its result. */
#include <math.h>
#include <string.h>

#include "cuatom.h"
#include "rows.h"

/* ---- Reductions of the whole array ---- */

enum { MIN, MINLOC, MASKED_MINLOC, EXTREMA, MINVAL_INTRINSIC, MINLOC_INTRINSIC };

double intrinsic_minval(const double *x, int64_t n);
int64_t intrinsic_minloc(const double *x, int64_t n);

static bool find_min(const arrays *data, int variant) {
    const cuatom_view x = cuatom_view_vector(data->x, CUATOM_F64, ELEMENTS);
    const cuatom_view mask = cuatom_view_vector(data->mask, CUATOM_I8, ELEMENTS);
    const cuatom_view value = cuatom_view_scalar(data->out, CUATOM_F64);
    const cuatom_view index = cuatom_view_scalar(data->list, CUATOM_I64);
    cuatom_options masked = CUATOM_OPTIONS_INIT;
    masked.mask = &mask;
    cuatom_extrema_record record;
    switch (variant) {
    case MIN:
        return !cuatom_min_f64(NULL, data->x, ELEMENTS, data->out);
    case MINLOC:
        return !cuatom_minloc_f64(NULL, data->x, ELEMENTS, data->out, data->list);
    case MASKED_MINLOC:
        return !cuatom_reduce(NULL, CUATOM_OP_MIN, &x, &masked, &value, &index);
#ifdef WITH_INTRINSICS
    case MINVAL_INTRINSIC:
        data->out[0] = intrinsic_minval(data->x, ELEMENTS);
        return true;
    case MINLOC_INTRINSIC:
        data->list[0] = intrinsic_minloc(data->x, ELEMENTS) - 1;
        data->out[0] = data->x[data->list[0]];
        return true;
#endif
    default:
        if (cuatom_extrema(NULL, 1, &x, NULL, &record))
            return false;
        data->out[0] = record.min.value;
        data->list[0] = record.min.index;
        data->list[1] = record.max.index;
        return record.count == ELEMENTS && record.nans == 0;
    }
}

static bool min_is_right(const arrays *data, int variant) {
    double min = INFINITY, max = -INFINITY;
    int64_t min_at = -1, max_at = -1;
    for (int i = 0; i < ELEMENTS; i++) {
        if (data->x[i] < min && (variant != MASKED_MINLOC || data->mask[i]))
            min = data->x[min_at = i];
        if (data->x[i] > max)
            max = data->x[max_at = i];
    }
    const bool located = variant != MIN && variant != MINVAL_INTRINSIC;
    return data->out[0] == min && (!located || data->list[0] == min_at) &&
           (variant != EXTREMA || data->list[1] == max_at);
}

/* ---- Sums and scans of the whole array ---- */

enum { TOTAL, PREFIXES };

static bool add(const arrays *data, int variant) {
    if (variant == TOTAL)
        return !cuatom_sum_f64(NULL, data->x, ELEMENTS, data->out);
    return !cuatom_inclusive_scan_f64(NULL, data->x, ELEMENTS, data->out, NULL);
}

static bool sums_are_right(const arrays *data, int variant) {
    double sum = 0;
    for (int i = 0; i < ELEMENTS; i++) {
        sum += data->x[i];
        if (variant == PREFIXES && data->out[i] != sum)
            return false;
    }
    return variant == PREFIXES || data->out[0] == sum;
}

/* ---- The section; the variant is `dim` ---- */

enum { ALL_DIMS = -1 };

static const int64_t inner_extent[] = {INNER, INNER, INNER};

static int64_t cube_place(int64_t i, int64_t j, int64_t k) {
    return i + HALO + SIDE * (j + HALO + SIDE * (k + HALO));
}

static cuatom_view section_of(const double *cube) {
    const int64_t extent[] = {SIDE, SIDE, SIDE};
    cuatom_view section = cuatom_view_array(cube + cube_place(0, 0, 0), CUATOM_F64, 3, extent);
    memcpy(section.extent, inner_extent, sizeof inner_extent);
    return section;
}

static cuatom_options along(int dim) {
    cuatom_options options = CUATOM_OPTIONS_INIT;
    if (dim != ALL_DIMS) {
        options.flags = CUATOM_ALONG_DIM;
        options.dim = dim;
    }
    return options;
}

static bool reduce_section(const arrays *data, int dim) {
    const cuatom_view x = section_of(data->x);
    const cuatom_view value =
        cuatom_view_array(data->out, CUATOM_F64, dim == ALL_DIMS ? 0 : 2, inner_extent);
    const cuatom_options options = along(dim);
    return !cuatom_reduce(NULL, CUATOM_OP_MIN, &x, &options, &value, NULL);
}

static int line_of(int i, int j, int k, int dim) {
    return dim == ALL_DIMS ? 0 : (dim == 0 ? j : i) + INNER * (dim == 2 ? j : k);
}

static bool section_minima_are_right(const arrays *data, int dim) {
    static double min[INNER * INNER];
    const int lines = dim == ALL_DIMS ? 1 : INNER * INNER;
    for (int line = 0; line < lines; line++)
        min[line] = INFINITY;
    for (int k = 0; k < INNER; k++)
        for (int j = 0; j < INNER; j++)
            for (int i = 0; i < INNER; i++)
                if (data->x[cube_place(i, j, k)] < min[line_of(i, j, k, dim)])
                    min[line_of(i, j, k, dim)] = data->x[cube_place(i, j, k)];
    for (int line = 0; line < lines; line++)
        if (data->out[line] != min[line])
            return false;
    return true;
}

static bool scan_section(const arrays *data, int dim) {
    const cuatom_view x = section_of(data->x), out = section_of(data->out);
    const cuatom_options options = along(dim);
    return !cuatom_scan(NULL, CUATOM_OP_SUM, &x, &options, &out, NULL);
}

static bool section_prefixes_are_right(const arrays *data, int dim) {
    static double sum[INNER * INNER];
    memset(sum, 0, sizeof sum);
    for (int k = 0; k < INNER; k++)
        for (int j = 0; j < INNER; j++)
            for (int i = 0; i < INNER; i++)
                if ((sum[line_of(i, j, k, dim)] += data->x[cube_place(i, j, k)]) !=
                    data->out[cube_place(i, j, k)])
                    return false;
    return true;
}

/* ---- Histograms and scatters ---- */

enum { EVEN_BINS, GIVEN_EDGES, KEYS };

static bool count(const arrays *data, int variant) {
    if (variant == EVEN_BINS)
        return !cuatom_histogram_f64(NULL, data->x, ELEMENTS, 0, 1, BINS, data->list);
    if (variant == KEYS)
        return !cuatom_bincount_i32(NULL, data->key, ELEMENTS, BINS, data->list);
    double edges[BINS + 1];
    for (int k = 0; k <= BINS; k++)
        edges[k] = (double)k / BINS;
    cuatom_axis axis = CUATOM_AXIS_INIT;
    axis.binning = CUATOM_BINS_GIVEN;
    axis.bins = BINS;
    axis.edges = edges;
    const cuatom_view x = cuatom_view_vector(data->x, CUATOM_F64, ELEMENTS);
    const cuatom_view counts = cuatom_view_vector(data->list, CUATOM_I64, BINS);
    return !cuatom_histogram(NULL, 1, &x, &axis, NULL, &counts);
}

static bool counts_are_right(const arrays *data, int variant) {
    (void)variant;
    int64_t counts[BINS] = {0};
    for (int i = 0; i < ELEMENTS; i++)
        counts[data->key[i]]++;
    return memcmp(counts, data->list, sizeof counts) == 0;
}

static bool scatter(const arrays *data, int op) {
    for (int s = 0; s < BINS; s++)
        data->out[s] = 1;
    return !(op == CUATOM_OP_SUM ? cuatom_scatter_add_f64 : cuatom_scatter_min_f64)(
        NULL, data->x, data->key, ELEMENTS, data->out, BINS);
}

static bool table_is_right(const arrays *data, int op) {
    double table[BINS];
    for (int s = 0; s < BINS; s++)
        table[s] = 1;
    for (int i = 0; i < ELEMENTS; i++) {
        double *slot = &table[data->key[i]];
        if (op == CUATOM_OP_SUM)
            *slot += data->x[i];
        else if (data->x[i] < *slot)
            *slot = data->x[i];
    }
    for (int s = 0; s < BINS; s++)
        if (data->out[s] != table[s])
            return false;
    return true;
}

/* ---- Pack ---- */

static bool pack(const arrays *data, int variant) {
    (void)variant;
    const cuatom_view x = cuatom_view_vector(data->x, CUATOM_F64, ELEMENTS);
    const cuatom_view mask = cuatom_view_vector(data->mask, CUATOM_I8, ELEMENTS);
    const cuatom_view values = cuatom_view_vector(data->out, CUATOM_F64, ELEMENTS);
    cuatom_options options = CUATOM_OPTIONS_INIT;
    options.mask = &mask;
    return !cuatom_pack(NULL, &x, &options, &values, NULL, data->list);
}

static bool list_is_right(const arrays *data, int variant) {
    (void)variant;
    int listed = 0, wrong = 0;
    for (int i = 0; i < ELEMENTS; i++) {
        wrong += data->mask[i] & (data->out[listed] != data->x[i]);
        listed += data->mask[i];
    }
    return wrong == 0 && listed == data->list[0];
}

#define READS(bytes) BY_READING, (bytes) * (double)ELEMENTS
#define COPIES(bytes) BY_COPYING, (bytes) * (double)ELEMENTS
#define SECTION_MINIMA BY_READING, 8.0 * INNER_ELEMENTS, reduce_section, section_minima_are_right
#define SECTION_SCANS BY_COPYING, 16.0 * INNER_ELEMENTS, scan_section, section_prefixes_are_right

const row work_rows[] = {
#ifdef WITH_INTRINSICS
    {"Fortran MINVAL, -O3", READS(8), find_min, min_is_right, MINVAL_INTRINSIC, true},
    {"Fortran MINLOC, -O3", READS(8), find_min, min_is_right, MINLOC_INTRINSIC, true},
#endif
    {"min", READS(8), find_min, min_is_right, MIN, false},
    {"minloc", READS(8), find_min, min_is_right, MINLOC, false},
    {"minloc, masked", READS(9), find_min, min_is_right, MASKED_MINLOC, false},
    {"extrema", READS(8), find_min, min_is_right, EXTREMA, false},
    {"sum", READS(8), add, sums_are_right, TOTAL, false},
    {"section min", SECTION_MINIMA, ALL_DIMS, false},
    {"section min, dim 0", SECTION_MINIMA, 0, false},
    {"section min, dim 1", SECTION_MINIMA, 1, false},
    {"section min, dim 2", SECTION_MINIMA, 2, false},
    {"scan", COPIES(16), add, sums_are_right, PREFIXES, false},
    {"section scan, dim 0", SECTION_SCANS, 0, false},
    {"section scan, dim 2", SECTION_SCANS, 2, false},
    {"histogram, even bins", READS(8), count, counts_are_right, EVEN_BINS, false},
    {"histogram, given edges", READS(8), count, counts_are_right, GIVEN_EDGES, false},
    {"bincount", READS(4), count, counts_are_right, KEYS, false},
    {"scatter_min", READS(12), scatter, table_is_right, CUATOM_OP_MIN, false},
    {"scatter_add", READS(12), scatter, table_is_right, CUATOM_OP_SUM, false},
    {"pack half", COPIES(13), pack, list_is_right, 0, false},
    {0},
};
