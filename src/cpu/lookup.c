#include "cpu/lookup.h"

#include "cpu/terms.h"

CUATOM_CPU_TEMPLATE int64_t bin_or_code(int64_t bin, double x, double lo, double hi) {
    bin = x <= hi ? bin : CUATOM_BIN_ABOVE;
    bin = x < lo ? CUATOM_BIN_BELOW : bin;
    return x == x ? bin : CUATOM_BIN_NAN;
}

CUATOM_CPU_SIMD void guess_even(int64_t *restrict bin, const cuatom_even_bins *shared,
                                const double *restrict x, int length) {
    const cuatom_even_bins even = *shared;
    for (int i = 0; i < length; i++) {
        const double inside = (x[i] >= even.lo) & (x[i] <= even.hi) ? x[i] : even.lo;
        bin[i] = bin_or_code(cuatom_even_guess(&even, inside), x[i], even.lo, even.hi);
    }
}

/* All samples take each step of the binary search together, so that their loads overlap. */
CUATOM_CPU_SIMD void search_edges(int64_t *restrict bin, const double *restrict edge, int64_t bins,
                                  const double *restrict x, int length) {
    memset(bin, 0, (size_t)length * sizeof *bin);
    for (int64_t possible = bins; possible > 1; possible -= possible / 2) {
        const int64_t step = possible / 2;
        for (int i = 0; i < length; i++)
            bin[i] += step & -(int64_t)(edge[bin[i] + step] <= x[i]);
    }
    const double lo = edge[0], hi = edge[bins];
    for (int i = 0; i < length; i++)
        bin[i] = bin_or_code(bin[i], x[i], lo, hi);
}

/* Bins one integer wide, such as keys, need no multiplication. */
CUATOM_CPU_SIMD void look_up_units(int64_t *restrict bin, const cuatom_integer_bins *integer,
                                   const int64_t *restrict x, int length) {
    const int64_t lo = integer->lo, hi = integer->hi, last = integer->bins - 1;
    for (int i = 0; i < length; i++) {
        const int64_t offset = (int64_t)((uint64_t)x[i] - (uint64_t)lo);
        const int64_t inside = offset < last ? offset : last;
        const int64_t not_below = x[i] > hi ? CUATOM_BIN_ABOVE : inside;
        bin[i] = x[i] < lo ? CUATOM_BIN_BELOW : not_below;
    }
}

static void look_up_integers(int64_t *restrict bin, const cuatom_integer_bins *restrict integer,
                             const int64_t *restrict x, int length) {
    if (integer->width == (uint64_t)integer->bins)
        look_up_units(bin, integer, x, length);
    else
        for (int i = 0; i < length; i++)
            bin[i] = cuatom_integer_bin(integer, x[i]);
}

void cuatom_cpu_look_up(int64_t *bin, const cuatom_bins *bins, const double *edges, const void *x,
                        int type, int length) {
    cuatom_cpu_buffer buffer;
    if (bins->lookup == CUATOM_LOOKUP_INTEGER) {
        look_up_integers(bin, &bins->integer, cuatom_cpu_as_integers(x, type, length, &buffer),
                         length);
        return;
    }
    const double *reals = cuatom_cpu_as_reals(x, type, length, &buffer);
    if (bins->lookup != CUATOM_LOOKUP_EVEN)
        search_edges(bin, edges, bins->bins, reals, length);
    else if (bins->even.guessable)
        guess_even(bin, &bins->even, reals, length);
    else
        for (int i = 0; i < length; i++)
            bin[i] = cuatom_even_bin(&bins->even, reals[i]);
}
