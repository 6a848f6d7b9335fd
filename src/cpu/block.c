#include "cpu/block.h"

#include "cpu/simd.h"

CUATOM_CPU_TEMPLATE void absolute_typed(int type, void *restrict to, const void *restrict x,
                                        int length) {
    for (int i = 0; i < length; i++) {
        cuatom_number number = cuatom_load_number(x, type, i);
        if (cuatom_is_real(type))
            number.real = fabs(number.real);
        else if (number.integer < 0)
            number.integer = (int64_t)(0 - (uint64_t)number.integer);
        cuatom_store_number(to, type, i, number);
    }
}

CUATOM_CPU_SIMD void take_absolute(int type, void *restrict to, const void *restrict x,
                                   int length) {
    CUATOM_CPU_FOR_TYPE(absolute_typed, type, to, x, length);
}

CUATOM_CPU_SIMD void select_by_mask(int type, uint8_t *restrict flags, const void *restrict mask,
                                    int length, uint8_t invert) {
    if (type == CUATOM_I8) {
        for (int i = 0; i < length; i++)
            flags[i] = (((const int8_t *)mask)[i] != 0) ^ invert;
    } else {
        for (int i = 0; i < length; i++)
            flags[i] = (((const int32_t *)mask)[i] != 0) ^ invert;
    }
}

CUATOM_CPU_TEMPLATE void bound_typed(int type, uint8_t *restrict flags, const void *restrict x,
                                     int length, cuatom_number lower, cuatom_number upper) {
    for (int i = 0; i < length; i++) {
        const cuatom_number number = cuatom_load_number(x, type, i);
        if (cuatom_is_real(type))
            flags[i] &= (number.real >= lower.real) & (number.real <= upper.real);
        else
            flags[i] &= (number.integer >= lower.integer) & (number.integer <= upper.integer);
    }
}

CUATOM_CPU_SIMD void select_by_bounds(int type, uint8_t *restrict flags, const void *restrict x,
                                      int length, const cuatom_filter *filter) {
    CUATOM_CPU_FOR_TYPE(bound_typed, type, flags, x, length, filter->lower, filter->upper);
}

CUATOM_CPU_SIMD int count_flags(const uint8_t *flags, int length) {
    uint16_t count = 0;
    for (int i = 0; i < length; i++)
        count += flags[i];
    return count;
}

void cuatom_cpu_read(cuatom_cpu_block *block, const cuatom_field *field, cuatom_cpu_span span) {
    const cuatom_filter *filter = &field->filter;
    const int type = field->x.type, length = span.length;
    block->span = span;
    block->type = type;
    block->count = length;
    block->selected = NULL;
    block->x = NULL;

    if (field->mask.type)
        select_by_mask(field->mask.type, block->flags,
                       cuatom_cpu_fetch(&field->mask, span, &block->spare), length,
                       filter->invert_mask);
    else if (filter->bounded)
        memset(block->flags, 1, (size_t)length);
    if (type) {
        block->x = cuatom_cpu_fetch(&field->x, span, &block->gathered);
        if (filter->absolute) {
            take_absolute(type, &block->spare, block->x, length);
            block->x = &block->spare;
        }
        if (filter->bounded)
            select_by_bounds(type, block->flags, block->x, length, filter);
    }
    if (field->mask.type || filter->bounded) {
        block->count = count_flags(block->flags, length);
        block->selected = block->count < length ? block->flags : NULL;
    }
}

bool cuatom_cpu_next(cuatom_cpu_block *block) {
    const cuatom_field *field = block->field;
    const int64_t first = block->span.first + block->span.length;
    if (first >= block->range.end)
        return false;
    const cuatom_operand *leader = field->x.type ? &field->x : &field->mask;
    cuatom_cpu_read(block, field,
                    cuatom_cpu_span_at(leader, block->span.line, first, block->range.end));
    return true;
}

static bool is_used_in_place(const cuatom_field *field) {
    const cuatom_walk *walk = &field->x.along;
    return walk->rank == 1 && walk->stride[0] == cuatom_type_size(field->x.type) &&
           !field->mask.type && !field->filter.absolute && !field->filter.bounded;
}

bool cuatom_cpu_next_long(cuatom_cpu_block *block) {
    /* A block may have to be read again, so it stays a small share of the whole. */
    enum { LONGEST = 32 * CUATOM_CPU_BLOCK, SHARE = 2 };
    const int64_t first = block->span.first + block->span.length;
    const int64_t blocks_read = (first - block->range.first) / CUATOM_CPU_BLOCK;
    const int64_t length =
        cuatom_cpu_least(cuatom_cpu_least(blocks_read / SHARE * CUATOM_CPU_BLOCK, LONGEST),
                         block->range.end - first);
    if (length <= CUATOM_CPU_BLOCK || !is_used_in_place(block->field))
        return cuatom_cpu_next(block);
    cuatom_cpu_read(block, block->field, (cuatom_cpu_span){block->span.line, first, (int)length});
    return true;
}
