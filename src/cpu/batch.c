#include "cpu/batch.h"

#include "cpu/simd.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define TAKE_ABSOLUTE(suffix, T, TYPE)                                                             \
    if (type == (TYPE))                                                                            \
        for (int i = 0; i < length; i++)                                                           \
            ((T *)to)[i] = cuatom_magnitude_##suffix(((const T *)x)[i]);

#define SELECT_BY_MASK(suffix, T, TYPE)                                                            \
    if (type == (TYPE))                                                                            \
        for (int i = 0; i < length; i++)                                                           \
            flags[i] = (((const T *)mask)[i] != 0) ^ zero_passes;

#define SELECT_BY_BOUNDS(suffix, T, TYPE)                                                          \
    if (type == (TYPE))                                                                            \
        for (int i = 0; i < length; i++)                                                           \
            flags[i] &= cuatom_passes_bounds_##suffix(&filter, ((const T *)x)[i]);
/* NOLINTEND(bugprone-macro-parentheses) */

CUATOM_CPU_SIMD void take_absolute(int type, void *restrict to, const void *restrict x,
                                   int length){CUATOM_TYPES(TAKE_ABSOLUTE)}

CUATOM_CPU_SIMD void select_by_mask(int type, uint8_t *restrict flags, const void *restrict mask,
                                    int length, cuatom_filter filter) {
    const uint8_t zero_passes = cuatom_passes_mask(&filter, 0) & 1;
    CUATOM_TYPES(SELECT_BY_MASK) SELECT_BY_MASK(i8, int8_t, CUATOM_I8)
}

CUATOM_CPU_SIMD
void select_by_bounds(int type, uint8_t *restrict flags, const void *restrict x, int length,
                      cuatom_filter filter){CUATOM_TYPES(SELECT_BY_BOUNDS)}

CUATOM_CPU_SIMD int count_flags(const uint8_t *flags, int length) {
    uint16_t count = 0;
    for (int i = 0; i < length; i++)
        count += flags[i];
    return count;
}

static void select_flagged(cuatom_cpu_batch *batch, const uint8_t *flags) {
    batch->count = count_flags(flags, batch->span.length);
    batch->selected = batch->count < batch->span.length ? flags : NULL;
}

/* A copy does half of the asking ahead, or more if it passes over gaps. It leaves the rest to the
 * loop that follows. */
static const void *read_stored(cuatom_cpu_batch *batch, const cuatom_operand *x) {
    const int size = cuatom_type_size(x->type), length = batch->span.length;
    cuatom_cpu_forecast *ahead = &batch->ahead;
    cuatom_cpu_position at;
    cuatom_cpu_find(&at, x, batch->span);
    const void *elements =
        cuatom_cpu_is_dense(&at, size, length) ? (void *)at.address : &batch->gathered;
    if (batch->beyond)
        *ahead = cuatom_cpu_forecast_from(*batch->beyond, (int)batch->span.first);
    else
        cuatom_cpu_foresee(ahead, x, &batch->span, elements, &batch->gathered);
    if (elements == at.address)
        return elements;
    const int64_t later = cuatom_cpu_least(ahead->size / 2, size);
    ahead->size -= later;
    cuatom_cpu_gather(&batch->gathered, &at, size, length, ahead->size ? ahead : NULL);
    ahead->from += (uintptr_t)(length * ahead->size);
    ahead->size = later;
    return elements;
}

/* Memory limits a short program, and would stand idle during the loop that follows. So that loop
 * asks ahead for one of the arrays. */
static const void *read_computed(cuatom_cpu_batch *batch, const cuatom_operand *x) {
    const cuatom_program *program = x->program;
    const bool asks = program->steps <= program->arrays + 1 && !batch->span.crosses;
    for (int k = 0; asks && k < program->arrays && !batch->ahead.size; k++)
        cuatom_cpu_foresee(
            &batch->ahead, &program->array[k], &batch->span,
            cuatom_cpu_destination(&program->array[k], batch->span, &batch->gathered),
            &batch->gathered);
    return cuatom_cpu_companion(batch, x, &batch->gathered);
}

static void read_span(cuatom_cpu_batch *batch) {
    const cuatom_field *field = batch->field;
    const int type = field->x.type, length = batch->span.length;
    batch->type = type;
    batch->count = length;
    batch->selected = NULL;
    if (field->mask.type) {
        select_by_mask(field->mask.type, batch->mask_flags,
                       cuatom_cpu_companion(batch, &field->mask, &batch->spare), length,
                       field->filter);
        select_flagged(batch, batch->mask_flags);
    }
    batch->unmasked_count = batch->count;
    batch->unmasked = batch->selected;
    batch->ahead.size = 0;
    if (type)
        batch->x =
            field->x.program ? read_computed(batch, &field->x) : read_stored(batch, &field->x);
    else
        batch->x = NULL;
    if (type && field->filter.absolute) {
        take_absolute(type, &batch->spare, batch->x, length);
        batch->x = &batch->spare;
    }
    if (type && field->filter.bounded) {
        if (batch->unmasked)
            memcpy(batch->flags, batch->unmasked, (size_t)length);
        else
            memset(batch->flags, 1, (size_t)length);
        select_by_bounds(type, batch->flags, batch->x, length, field->filter);
        select_flagged(batch, batch->flags);
    }
}

CUATOM_CPU_TEMPLATE bool read_next(cuatom_cpu_batch *batch) {
    const cuatom_field *field = batch->field;
    if (!cuatom_cpu_advance(&batch->span, field->x.type ? &field->x : &field->mask,
                            batch->range.end))
        return false;
    read_span(batch);
    return true;
}

/* Out of line, since short lines feel every register that is saved. */
static __attribute__((noinline)) bool read_next_slab(cuatom_cpu_batch *batch) {
    return cuatom_cpu_turn_slabs(batch->slabs, &batch->range) && read_next(batch);
}

bool cuatom_cpu_next(cuatom_cpu_batch *batch) {
    if (batch->span.first + batch->span.length < batch->range.end)
        return read_next(batch);
    return batch->slabs && read_next_slab(batch);
}

void cuatom_cpu_turn_to(cuatom_cpu_batch *batch, const cuatom_field *field) {
    batch->field = field;
    read_span(batch);
}

static bool is_used_in_place(const cuatom_field *field) {
    const cuatom_walk *walk = &field->x.along;
    return !field->x.program && walk->rank == 1 &&
           walk->stride[0] == cuatom_type_size(field->x.type) && !field->mask.type &&
           cuatom_ignores_values(&field->filter);
}

bool cuatom_cpu_next_long(cuatom_cpu_batch *batch) {
    /* A batch may have to be read again, so it stays a small share of the whole. */
    enum { SHARE = 2 };
    const int64_t first = batch->span.first + batch->span.length;
    const int64_t batches_read = (first - batch->range.first) / CUATOM_CPU_BATCH;
    const int64_t length = cuatom_cpu_least(
        cuatom_cpu_least(batches_read / SHARE * CUATOM_CPU_BATCH, CUATOM_CPU_LONGEST_BATCH),
        batch->range.end - first);
    if (length <= CUATOM_CPU_BATCH || !is_used_in_place(batch->field))
        return cuatom_cpu_next(batch);
    batch->span.first = first;
    batch->span.length = (int)length;
    read_span(batch);
    return true;
}
