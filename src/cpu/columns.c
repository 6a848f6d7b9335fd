#include "cpu/columns.h"

#include "cpu/terms.h"

/* The keys between requests to the cache. */
enum { STEP = 64 };

/* cuatom_better for line j. If places are `rising`, a tie wins only where there is no index yet. */
CUATOM_CPU_TEMPLATE void lower(bool rising, int64_t *restrict index, int64_t *restrict best,
                               int64_t j, int64_t key, bool real, int64_t place) {
    const int64_t held = best[j];
    if (index) {
        /* The lower zero only ties with the higher. */
        const int64_t own = key + (real & (key == -1)), other = held + (real & (held == -1));
        const int64_t wins =
            -(int64_t)(own < held) |
            -(int64_t)(rising ? index[j] == CUATOM_NOWHERE : (own == other) & (place < index[j]));
        index[j] ^= (index[j] ^ place) & wins;
    }
    best[j] = key < held ? key : held;
}

/* Reals take half the work of keys. A column starts as a NaN without a sign, and takes no other. So
 * the sign that it holds can stay, which makes +0 give way to -0. */
#define LOWER_REAL(suffix, T, Bits, SIGN)                                                          \
    CUATOM_CPU_TEMPLATE void lower_##suffix(bool rising, int64_t *restrict index, T *restrict low, \
                                            int64_t j, T x, int flip, int64_t place) {             \
        const T turned = cuatom_from_bits_##suffix(cuatom_bits_##suffix(x) ^ (flip & (SIGN))),     \
                held = low[j];                                                                     \
        const Bits lower = cuatom_bits_##suffix(held < turned ? held : turned) |                   \
                           (cuatom_bits_##suffix(held) & (SIGN));                                  \
        if (index) {                                                                               \
            const int64_t ties = -(int64_t)((turned == held) | (held != held));                    \
            const int64_t wins = -(int64_t)(!(turned >= held) & (turned == turned)) |              \
                                 (rising ? -(int64_t)(index[j] == CUATOM_NOWHERE)                  \
                                         : ties & -(int64_t)(place < index[j]));                   \
            index[j] ^= (index[j] ^ place) & wins;                                                 \
        }                                                                                          \
        low[j] = turned == turned ? cuatom_from_bits_##suffix(lower) : held;                       \
    }
LOWER_REAL(f64, double, int64_t, INT64_MIN)
LOWER_REAL(f32, float, int32_t, INT32_MIN)

CUATOM_CPU_TEMPLATE void lower_element(int type, bool rising, int64_t *index, void *best,
                                       const void *x, int64_t j, int flip, int64_t place) {
    if (type == CUATOM_F64)
        lower_f64(rising, index, best, j, ((const double *)x)[j], flip, place);
    else if (type == CUATOM_F32)
        lower_f32(rising, index, best, j, ((const float *)x)[j], flip, place);
    else
        lower(rising, index, best, j, cuatom_cpu_key_at(x, type, j, flip), false, place);
}

CUATOM_CPU_TEMPLATE void lower_typed(int type, bool rising, int64_t *restrict index,
                                     void *restrict best, const void *restrict x,
                                     const cuatom_cpu_batch *batch, int flip, int64_t place) {
    const cuatom_cpu_forecast ahead = batch->ahead;
    const int length = batch->span.length, step = CUATOM_CPU_ASKED / cuatom_type_size(type);
    int64_t first = 0;
    for (; first + step <= length; first += step) {
        cuatom_cpu_prefetch_few(&ahead, first);
#pragma GCC unroll 4
        for (int64_t k = 0; k < step; k++)
            lower_element(type, rising, index, best, x, first + k, flip, place);
    }
    cuatom_cpu_prefetch(&ahead, first, length - first);
    for (int64_t j = first; j < length; j++)
        lower_element(type, rising, index, best, x, j, flip, place);
}

/* For elements that are all selected. Reals are kept as they are. */
CUATOM_CPU_SIMD void lower_by_elements(int64_t *restrict index, void *restrict best,
                                       const void *restrict x, const cuatom_cpu_batch *batch,
                                       int flip, int64_t place) {
    if (index && batch->field->places)
        CUATOM_CPU_FOR_TYPE(lower_typed, batch->type, false, index, best, x, batch, flip, place);
    else if (index)
        CUATOM_CPU_FOR_TYPE(lower_typed, batch->type, true, index, best, x, batch, flip, place);
    else
        CUATOM_CPU_FOR_TYPE(lower_typed, batch->type, true, NULL, best, x, batch, flip, place);
}

/* An element that is not selected has the highest key, and gives no line its first place. */
CUATOM_CPU_TEMPLATE void lower_keys(bool rising, int64_t *restrict index, int64_t *restrict best,
                                    const int64_t *restrict key, const cuatom_cpu_batch *batch,
                                    int64_t place) {
    const uint8_t *restrict selected = batch->selected;
    const bool real = cuatom_is_real(batch->type);
    const int length = batch->span.length;
    CUATOM_CPU_IN_STEPS(first, end, STEP, length, cuatom_cpu_prefetch, &batch->ahead) {
        for (int64_t j = first; selected && j < end; j++)
            lower(rising, index, best, j, key[j], real, selected[j] ? place : CUATOM_NOWHERE);
        for (int64_t j = first; !selected && j < end; j++)
            lower(rising, index, best, j, key[j], real, place);
    }
}

CUATOM_CPU_SIMD __attribute__((nonnull)) void
lower_by_keys(int64_t *restrict index, int64_t *restrict best, const int64_t *restrict key,
              const cuatom_cpu_batch *batch, int64_t place) {
    if (batch->field->places)
        lower_keys(false, index, best, key, batch, place);
    else
        lower_keys(true, index, best, key, batch, place);
}

/* A true sum is its wrapped value plus 2^64 for each wrap. */
static void count_wraps(int64_t *wraps, const int64_t *sum, const int64_t *term, int lines) {
    for (int j = 0; j < lines; j++)
        if (cuatom_cpu_wrap_sign(sum[j], term[j]) < 0)
            wraps[j] += term[j] < 0 ? -1 : 1;
}

void cuatom_cpu_open_columns(cuatom_cpu_columns *columns, int op, bool locate, int width,
                             int real_type) {
    const bool sums = cuatom_is_sum(op);
    /* The highest key is also a NaN without a sign, and so is each half of this. */
    const int64_t float_nans = (int64_t)INT32_MAX << 32 | INT32_MAX;
    columns->op = op;
    columns->real_type = sums ? 0 : real_type;
    columns->locate = locate && !sums;
    cuatom_cpu_fill(&columns->running, width,
                    (cuatom_number){.integer = sums                      ? 0
                                               : real_type == CUATOM_F32 ? float_nans
                                                                         : INT64_MAX});
    cuatom_cpu_fill(&columns->beside, width, (cuatom_number){.integer = sums ? 0 : CUATOM_NOWHERE});
}

void cuatom_cpu_add_to_columns(cuatom_cpu_columns *columns, int first,
                               const cuatom_cpu_batch *batch, int64_t place) {
    int64_t *running = columns->running.i64 + first, *beside = columns->beside.i64 + first;
    const int length = batch->span.length, op = columns->op;
    if (columns->real_type ||
        (!cuatom_is_real(batch->type) && !cuatom_is_sum(op) && !batch->selected)) {
        void *best =
            columns->real_type == CUATOM_F32 ? (void *)(columns->running.f32 + first) : running;
        lower_by_elements(columns->locate ? beside : NULL, best, batch->x, batch, cuatom_flip(op),
                          place);
        return;
    }
    cuatom_cpu_buffer buffer;
    const void *terms = cuatom_cpu_terms(batch, op, &buffer);
    if (columns->locate)
        lower_by_keys(beside, running, terms, batch, place);
    else if (cuatom_cpu_combine_each(cuatom_cpu_fold_of(op, batch->type), running, terms, length,
                                     &(cuatom_cpu_ahead){.input = batch->ahead}))
        count_wraps(beside, running, terms, length);
}

CUATOM_CPU_SIMD void store_locations(int64_t *restrict location, const int64_t *restrict place,
                                     int width, bool fortran) {
    for (int j = 0; j < width; j++)
        location[j] = cuatom_location(place[j], fortran);
}

CUATOM_CPU_SIMD bool any_wrapped(const int64_t *wraps, int width) {
    int64_t any = 0;
    for (int j = 0; j < width; j++)
        any |= wraps[j];
    return any;
}

bool cuatom_cpu_store_columns(const cuatom_cpu_columns *columns, int width, void *values, int type,
                              int64_t *index, bool fortran) {
    const int64_t *terms = columns->running.i64;
    cuatom_cpu_buffer keys;
    if (cuatom_is_sum(columns->op) && any_wrapped(columns->beside.i64, width))
        return false;
    if (index)
        store_locations(index, columns->beside.i64, width, fortran);
    if (columns->real_type)
        terms = cuatom_cpu_as_keys(&columns->running, columns->real_type, width, &keys);
    return !values || cuatom_cpu_values(values, type, terms, width, columns->op, fortran);
}
