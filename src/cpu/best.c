#include "cpu/best.h"

#include "cpu/places.h"
#include "cpu/terms.h"

enum { STEP = 1024 /* bytes between requests to the cache */, LANES = 16 };

static const cuatom_cpu_forecast no_forecast = {.size = 0};

/* Keys keep their own width here, which doubles the lanes for the 32-bit types. */
#define LOWEST_KEY(suffix, T, Key, KEY_MAX)                                                        \
    CUATOM_CPU_SIMD Key lowest_key_##suffix(const cuatom_cpu_batch *batch, int flip,               \
                                            const cuatom_cpu_forecast *ahead) {                    \
        const T *x = batch->x;                                                                     \
        const uint8_t *selected = batch->selected;                                                 \
        const int length = batch->span.length;                                                     \
        Key lowest = (KEY_MAX);                                                                    \
        CUATOM_CPU_IN_STEPS(first, end, ahead->size ? STEP / (int)sizeof(Key) : length, length,    \
                            cuatom_cpu_prefetch, ahead) {                                          \
            for (int64_t i = first; !selected && i < end; i++) {                                   \
                const Key key = cuatom_key_##suffix(x[i], flip);                                   \
                lowest = key < lowest ? key : lowest;                                              \
            }                                                                                      \
            for (int64_t i = first; selected && i < end; i++) {                                    \
                const Key taken = -(Key)selected[i];                                               \
                const Key key = (cuatom_key_##suffix(x[i], flip) & taken) | ((KEY_MAX) & ~taken);  \
                lowest = key < lowest ? key : lowest;                                              \
            }                                                                                      \
        }                                                                                          \
        return lowest;                                                                             \
    }
LOWEST_KEY(f64, double, int64_t, INT64_MAX)
LOWEST_KEY(f32, float, int32_t, INT32_MAX)
LOWEST_KEY(i32, int32_t, int32_t, INT32_MAX)
LOWEST_KEY(i64, int64_t, int64_t, INT64_MAX)

CUATOM_CPU_TEMPLATE double lower(double a, double b) {
    return a < b ? a : b;
}

/* Comparing doubles takes a third of the work of their keys. False if that cannot tell: when all
 * may be NaN, or the best is a zero of either sign. For at least LANES elements, all selected. */
CUATOM_CPU_SIMD bool lowest_double(const double *x, int length, int flip,
                                   const cuatom_cpu_forecast *forecast, int64_t *key) {
    const cuatom_cpu_forecast ahead = *forecast;
    const int64_t turn = flip & INT64_MIN;
    double low[LANES];
    int64_t signs[LANES], any_sign = 0;
#pragma GCC unroll 4
    for (int k = 0; k < LANES; k++) {
        low[k] = INFINITY;
        signs[k] = cuatom_bits_f64(x[k]) ^ turn;
    }
    for (int64_t first = 0; first < length; first += LANES) {
        const double *some = x + cuatom_cpu_least(first, length - LANES);
        if (first * sizeof *x % CUATOM_CPU_ASKED == 0)
            cuatom_cpu_prefetch_few(&ahead, first);
#pragma GCC unroll 4
        for (int k = 0; k < LANES; k++) {
            const int64_t bits = cuatom_bits_f64(some[k]) ^ turn;
            low[k] = lower(cuatom_from_bits_f64(bits), low[k]);
            signs[k] |= bits;
        }
    }
    for (int k = 0; k < LANES / 4; k++)
        low[k] = lower(lower(low[k], low[k + LANES / 4]),
                       lower(low[k + LANES / 2], low[k + 3 * LANES / 4]));
    const double lowest = lower(lower(low[0], low[1]), lower(low[2], low[3]));
    for (int k = 0; lowest == 0 && k < LANES; k++)
        any_sign |= signs[k];
    *key = cuatom_key_f64(lowest, 0);
    return lowest != INFINITY && any_sign >= 0;
}

static int64_t lowest_key(const cuatom_cpu_batch *batch, int flip,
                          const cuatom_cpu_forecast *ahead) {
    if (batch->type == CUATOM_F64 && !batch->selected && batch->span.length >= LANES) {
        int64_t key;
        if (lowest_double(batch->x, batch->span.length, flip, ahead, &key))
            return key;
        ahead = &no_forecast;
    }
    switch (batch->type) {
#define CASE(suffix, T, TYPE)                                                                      \
    case TYPE:                                                                                     \
        return lowest_key_##suffix(batch, flip, ahead);
        CUATOM_TYPES(CASE)
#undef CASE
    default:
        return INT64_MAX;
    }
}

/* Whether `test` holds for any selected element. */
#define ANY(name, T, Flag, test)                                                                   \
    CUATOM_CPU_SIMD bool name(const cuatom_cpu_batch *batch, T a, T b) {                           \
        const T *x = batch->x;                                                                     \
        const uint8_t *selected = batch->selected;                                                 \
        const int64_t apart = cuatom_cpu_stream_length(batch->span.length);                        \
        const int64_t length = batch->span.length - 4 * apart;                                     \
        const cuatom_cpu_forecast ahead = batch->ahead;                                            \
        Flag any = 0;                                                                              \
        for (int64_t i = 0; i < apart; i++)                                                        \
            any |= -(Flag)test(x[i]) | -(Flag)test(x[i + apart]) | -(Flag)test(x[i + 2 * apart]) | \
                   -(Flag)test(x[i + 3 * apart]);                                                  \
        x += 4 * apart;                                                                            \
        CUATOM_CPU_IN_STEPS(first, end,                                                            \
                            ahead.size ? STEP / (selected ? 1 : 2) / (int)sizeof(T) : length,      \
                            length, cuatom_cpu_prefetch, &ahead) {                                 \
            if (selected) {                                                                        \
                for (int64_t i = first; i < end; i++)                                              \
                    any |= -(Flag)test(x[i]) & selected[i];                                        \
            } else {                                                                               \
                _Pragma("GCC unroll 2") for (int64_t i = first; i < end; i++) any |=               \
                    -(Flag)test(x[i]);                                                             \
            }                                                                                      \
        }                                                                                          \
        return any;                                                                                \
    }
#define KEY_BELOW(x) (((x) ^ a) < b)
#define OUTSIDE_OR_NAN(x) (!(((x) >= a) & ((x) <= b)))
ANY(any_below_32, int32_t, int32_t, KEY_BELOW)
ANY(any_below_64, int64_t, int64_t, KEY_BELOW)
ANY(any_outside_f32, float, int32_t, OUTSIDE_OR_NAN)
ANY(any_outside_f64, double, int64_t, OUTSIDE_OR_NAN)

/* Gives every real the key that it would have with the winner's sign. That is its own key
 * when the signs agree, and otherwise the sign bit decides. NaNs lie beyond the infinities. */
static bool may_beat(int64_t key, const cuatom_cpu_batch *batch, int flip) {
    const bool negative = cuatom_is_real(batch->type) && (key ^ flip) < 0;
    if (cuatom_type_size(batch->type) == sizeof(int32_t))
        return any_below_32(batch, (negative ? INT32_MAX : 0) ^ flip, (int32_t)key);
    return any_below_64(batch, (negative ? INT64_MAX : 0) ^ flip, key);
}

/* ---- Ties ---- */

/* Of `count` elements that are `apart` from each other, the first selected one that has this value,
 * or any if it is NaN; else `count`. Among neighbours no branch depends on the data, since short
 * lines would mispredict it. */
#define FIRST_EQUAL(suffix, T, TYPE)                                                               \
    CUATOM_CPU_SIMD int first_equal_##suffix(const T *x, const uint8_t *selected, int count,       \
                                             T value) {                                            \
        const int any = value != value;                                                            \
        int first = count;                                                                         \
        for (int i = 0; !selected && i < count; i++) {                                             \
            const int own = (x[i] == value) | any ? i : count;                                     \
            first = own < first ? own : first;                                                     \
        }                                                                                          \
        for (int i = 0; selected && i < count; i++) {                                              \
            const int own = ((x[i] == value) | any) & selected[i] ? i : count;                     \
            first = own < first ? own : first;                                                     \
        }                                                                                          \
        return first;                                                                              \
    }                                                                                              \
    static inline int first_in_run_##suffix(const T *x, const uint8_t *selected, int apart,        \
                                            int count, T value) {                                  \
        if (apart == 1)                                                                            \
            return first_equal_##suffix(x, selected, count, value);                                \
        for (int i = 0, at = 0; i < count; i++, at += apart)                                       \
            if ((x[at] == value || value != value) && (!selected || selected[at]))                 \
                return i;                                                                          \
        return count;                                                                              \
    }
CUATOM_TYPES(FIRST_EQUAL)

CUATOM_CPU_TEMPLATE int first_tie(const cuatom_cpu_batch *batch, int64_t key, int flip, int from,
                                  int apart, int count) {
    const cuatom_number value = cuatom_key_number(key, batch->type, flip, false);
    const void *x = (const char *)batch->x + (int64_t)from * cuatom_type_size(batch->type);
    const uint8_t *selected = batch->selected ? batch->selected + from : NULL;
    if (!cuatom_is_real(batch->type))
        return batch->type == CUATOM_I32
                   ? first_in_run_i32(x, selected, apart, count, (int32_t)value.integer)
                   : first_in_run_i64(x, selected, apart, count, value.integer);
    return batch->type == CUATOM_F32
               ? first_in_run_f32(x, selected, apart, count, (float)value.real)
               : first_in_run_f64(x, selected, apart, count, value.real);
}

/* The earliest own place of an element that ties with `key`, or `bound` if none is before that.
 * Places rise along each dimension, so the batch is searched in runs along its first long one. */
static int64_t earliest_tie(const cuatom_cpu_batch *batch, int64_t key, int flip, int64_t bound) {
    enum { LONG_RUN = 16 };
    const cuatom_walk *places = batch->field->places;
    const int64_t start = batch->span.first, length = batch->span.length;
    int64_t apart = 1;
    int d = 0;
    while (d + 1 < places->rank && places->extent[d] < LONG_RUN &&
           apart * places->extent[d] * places->extent[d] < length)
        apart *= places->extent[d++];
    const int64_t block = apart * places->extent[d], stride = places->stride[d];
    int64_t end = (cuatom_cpu_quotient(start, block) + 1) * block - start;
    for (int64_t first = 0; first < length; first = end, end += block) {
        end = cuatom_cpu_least(end, length);
        for (int64_t i = first; i < cuatom_cpu_least(first + apart, end); i++) {
            const int64_t place = cuatom_cpu_own_place(places, start + i);
            if (place >= bound)
                continue;
            const int64_t last = cuatom_cpu_least(cuatom_cpu_quotient(end - 1 - i, apart),
                                                  cuatom_cpu_quotient(bound - 1 - place, stride));
            const int found = first_tie(batch, key, flip, (int)i, (int)apart, (int)last + 1);
            bound = found <= last ? place + found * stride : bound;
        }
    }
    return bound;
}

/* ---- Challenges ---- */

/* Only keys below the bar can change `best`. False if a quick look would be in vain: where the last
 * batch won, the data are probably falling and this one will too. */
CUATOM_CPU_TEMPLATE bool find_bar(const cuatom_walk *places, const cuatom_candidate *best,
                                  const cuatom_cpu_batch *batch, int64_t origin, int64_t *bar) {
    *bar = best->key;
    if (!places)
        return best->index < origin + batch->span.first - batch->span.length;
    if (cuatom_cpu_earliest_place(places, &batch->span) >= best->index)
        return true;
    /* A tie may be enough, but a quick look cannot tell one NaN from the next. */
    const int64_t nan_key =
        (cuatom_type_size(batch->type) == sizeof(int32_t) ? INT32_MAX : INT64_MAX) - 1;
    if (best->key >= nan_key)
        return false;
    *bar = CUATOM_TIE_KEY(best->key, cuatom_is_real(batch->type)) + 1;
    return true;
}

/* Gives false if a comparison with it cannot tell: the zero with the key 0 loses to the other. */
static inline bool find_real_bar(const cuatom_candidate *best, const cuatom_cpu_batch *batch,
                                 int flip, int64_t origin, double *bar) {
    int64_t key;
    if (!best)
        return true;
    if (!find_bar(batch->field->places, best, batch, origin, &key))
        return false;
    *bar = cuatom_key_number(key, batch->type, flip, false).real;
    return key != 0;
}

bool cuatom_cpu_is_dull(const cuatom_candidate *least, const cuatom_candidate *most,
                        const cuatom_cpu_batch *batch, int64_t origin) {
    double low = -INFINITY, high = INFINITY;
    if (!find_real_bar(least, batch, cuatom_flip(CUATOM_OP_MIN), origin, &low) ||
        !find_real_bar(most, batch, cuatom_flip(CUATOM_OP_MAX), origin, &high))
        return false;
    if (batch->type == CUATOM_F32)
        return !any_outside_f32(batch, (float)low, (float)high);
    return !any_outside_f64(batch, low, high);
}

CUATOM_CPU_TEMPLATE bool challenge(const cuatom_walk *places, cuatom_candidate *best,
                                   const cuatom_cpu_batch *batch, int flip, int64_t origin) {
    int64_t bar;
    const bool looks = find_bar(places, best, batch, origin, &bar);
    if (batch->count == 0 || (looks && !may_beat(bar, batch, flip)))
        return false;
    cuatom_candidate challenger = {lowest_key(batch, flip, looks ? &no_forecast : &batch->ahead),
                                   origin + batch->span.first};
    const bool real = cuatom_is_real(batch->type);
    const int64_t own = CUATOM_TIE_KEY(challenger.key, real),
                  held = CUATOM_TIE_KEY(best->key, real);
    if (places && own <= held)
        challenger.index =
            earliest_tie(batch, challenger.key, flip, own < held ? CUATOM_NOWHERE : best->index);
    *best = cuatom_better(*best, challenger, real);
    return true;
}

/* Out of line, so that short lines in order do not pay for it. */
static __attribute__((noinline)) bool
challenge_out_of_order(cuatom_candidate *best, const cuatom_cpu_batch *batch, int flip) {
    return challenge(batch->field->places, best, batch, flip, 0);
}

bool cuatom_cpu_challenge(cuatom_candidate *best, const cuatom_cpu_batch *batch, int flip,
                          int64_t origin) {
    return batch->field->places ? challenge_out_of_order(best, batch, flip)
                                : challenge(NULL, best, batch, flip, origin);
}

bool cuatom_cpu_pin_down(cuatom_candidate *best, const cuatom_cpu_batch *batch, int flip,
                         int64_t origin) {
    const bool real = cuatom_is_real(batch->type);
    if (batch->count == 0)
        return false;
    if (batch->span.first + batch->span.length < batch->range.end) {
        const int64_t key = lowest_key(batch, flip, &no_forecast);
        if (CUATOM_TIE_KEY(key, real) != CUATOM_TIE_KEY(best->key, real))
            return false;
    }
    best->index =
        origin + batch->span.first + first_tie(batch, best->key, flip, 0, 1, batch->span.length);
    return true;
}

cuatom_candidate cuatom_cpu_locate(cuatom_candidate best, const cuatom_field *field, int64_t line,
                                   int flip) {
    if (best.index == CUATOM_NOWHERE)
        return best;
    cuatom_cpu_batch batch;
    cuatom_cpu_open(&batch, NULL, field, line,
                    (cuatom_cpu_range){best.index, field->x.along.count});
    while (cuatom_cpu_next(&batch) && !cuatom_cpu_pin_down(&best, &batch, flip, 0))
        continue;
    return best;
}
