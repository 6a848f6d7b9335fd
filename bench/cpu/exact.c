/* Exact sums beside the default one. The samples' second half cancels the first, apart
 * from one value, so the true sum is known. */
#include <math.h>

#include "cuatom.h"
#include "rows.h"
#include "rules/types.h"

enum { DEFAULT_MODE, NARROW, FULL };
enum { NARROW_EXPONENTS = 30, ALL_EXPONENTS = 2047, EXPONENT_OF_ONE = 1023 };

static const double survivor = 0x1.23456789abcdfp-7;

void prepare_exact_row(const arrays *data, int variant) {
    const uint64_t exponents = variant == FULL ? ALL_EXPONENTS : NARROW_EXPONENTS;
    const uint64_t lowest = variant == FULL ? 0 : EXPONENT_OF_ONE - NARROW_EXPONENTS;
    const uint64_t exponent_field = (uint64_t)CUATOM_INFINITY_BITS_F64;
#pragma omp parallel for
    for (int i = 0; i < ELEMENTS / 2; i++) {
        const uint64_t exponent = lowest + ((random_bits(ELEMENTS + i) >> 32) * exponents >> 32);
        const double x =
            cuatom_from_bits_f64((int64_t)((random_bits(i) & ~exponent_field) | exponent << 52));
        data->x[i] = x;
        data->x[ELEMENTS / 2 + i] = -x;
    }
    data->x[0] = survivor;
    data->x[ELEMENTS / 2] = 0;
}

static bool add(const arrays *data, int variant) {
    return !cuatom_set_exact(NULL, variant != DEFAULT_MODE) &&
           !cuatom_sum_f64(NULL, data->x, ELEMENTS, data->out);
}

static bool sum_is_right(const arrays *data, int variant) {
    return fabs(data->out[0] - survivor) <= (variant == DEFAULT_MODE ? 1e-6 : 0);
}

#define SUM BY_READING, 8.0 * ELEMENTS, add, sum_is_right

const row exact_rows[] = {
    {"sum, 2^30 span, not exact", SUM, DEFAULT_MODE, false},
    {"exact sum, 2^30 span", SUM, NARROW, false},
    {"exact sum, full range", SUM, FULL, false},
    {0},
};
