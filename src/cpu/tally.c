#include "cpu/tally.h"

#include "cpu/terms.h"

/* Copies may take this much, plus the size of the table and this share of the input. */
enum { FREE_BYTES = 2 << 20, INPUT_SHARE = 128 };

/* A copy has to be cleared and merged, which only this many values a slot repay. */
enum { VALUES_PER_SLOT = 4 };

static void *table_of(const cuatom_cpu_tally *tally, int64_t part) {
    return part == 0 ? tally->table : tally->copies + (part - 1) * tally->pitch;
}

cuatom_status cuatom_cpu_divide_tally(cuatom_workspace *workspace, cuatom_cpu_tally *tally,
                                      const cuatom_operand *input) {
    const int64_t values = input->along.count, unit = CUATOM_SCRATCH_ALIGNMENT;
    tally->parts = cuatom_cpu_threads(values);
    if (tally->parts == 1)
        return CUATOM_SUCCESS;
    tally->pitch = (tally->slots * cuatom_type_size(tally->type) / unit + 1) * unit;
    const int64_t spare_bytes = FREE_BYTES + values / INPUT_SHARE * cuatom_type_size(input->type);
    const int64_t affordable = 2 + spare_bytes / tally->pitch;
    const int64_t worthwhile = values / VALUES_PER_SLOT / (tally->slots + 1);
    tally->parts = (int)cuatom_cpu_clamp(cuatom_cpu_least(affordable, worthwhile), 1, tally->parts);
    if (tally->parts == 1)
        return CUATOM_SUCCESS;
    tally->copies = cuatom_scratch(workspace, (tally->parts - 1) * tally->pitch);
    return tally->copies ? CUATOM_SUCCESS : CUATOM_ERROR_MEMORY;
}

CUATOM_CPU_TEMPLATE void fill_typed(int type, void *table, int64_t slots, cuatom_number value) {
    for (int64_t s = 0; s < slots; s++)
        cuatom_store_number(table, type, s, value);
}

/* Merging must leave an untouched slot as it is, even one that holds -0 or NaN. */
void cuatom_cpu_begin_part(const cuatom_cpu_tally *tally, int64_t part) {
    if (part == 0)
        return;
    cuatom_number inert;
    if (cuatom_is_real(tally->type))
        inert.real = tally->op == CUATOM_SUM ? -0.0 : NAN;
    else if (tally->op == CUATOM_SUM)
        inert.integer = 0;
    else
        inert = cuatom_key_number(INT64_MAX, tally->type, cuatom_flip(tally->op), false);
    CUATOM_CPU_FOR_TYPE(fill_typed, tally->type, table_of(tally, part), tally->slots, inert);
}

/* Skipped values go to a spare counter: a branch would often be mispredicted. */
static void count_slots(int64_t *counts, const int64_t *slot, int length) {
    int64_t skipped = 0;
#pragma GCC unroll 4
    for (int i = 0; i < length; i++) {
        const uintptr_t skip = (uintptr_t)(slot[i] >> 63);
        const uintptr_t counter = (uintptr_t)counts + (uintptr_t)slot[i] * sizeof *counts;
        ++*(uint64_t *)((counter & ~skip) | ((uintptr_t)&skipped & skip));
    }
}

CUATOM_CPU_TEMPLATE void fold_typed(int type, void *restrict table, const int64_t *restrict slot,
                                    const void *restrict values, int length, int op) {
    const cuatom_cpu_fold add = cuatom_cpu_fold_of(CUATOM_SUM, type);
    const int flip = cuatom_flip(op);
    if (op == CUATOM_SUM) {
        for (int i = 0; i < length; i++)
            if (slot[i] >= 0)
                cuatom_store_number(table, type, slot[i],
                                    cuatom_cpu_combine(add,
                                                       cuatom_load_number(table, type, slot[i]),
                                                       cuatom_load_number(values, type, i)));
        return;
    }
    for (int i = 0; i < length; i++)
        if (slot[i] >= 0 && cuatom_cpu_key_at(values, type, i, flip) <
                                cuatom_cpu_key_at(table, type, slot[i], flip))
            cuatom_store_number(table, type, slot[i], cuatom_load_number(values, type, i));
}

void cuatom_cpu_tally_up(const cuatom_cpu_tally *tally, int64_t part, const int64_t *slot,
                         const void *values, int length) {
    void *table = table_of(tally, part);
    if (values)
        CUATOM_CPU_FOR_TYPE(fold_typed, tally->type, table, slot, values, length, tally->op);
    else
        count_slots(table, slot, length);
}

static void merge_block(void *argument, int64_t block) {
    const cuatom_cpu_tally *tally = argument;
    const int64_t first = block * CUATOM_CPU_BLOCK;
    const int length = (int)cuatom_cpu_least(tally->slots - first, CUATOM_CPU_BLOCK);
    int64_t slot[CUATOM_CPU_BLOCK];
    for (int i = 0; i < length; i++)
        slot[i] = first + i;
    for (int part = 1; part < tally->parts; part++) {
        const char *copy = table_of(tally, part);
        cuatom_cpu_tally_up(tally, 0, slot, copy + first * cuatom_type_size(tally->type), length);
    }
}

void cuatom_cpu_merge_parts(cuatom_cpu_tally *tally) {
    if (tally->parts > 1)
        cuatom_cpu_run(cuatom_cpu_threads(tally->slots * tally->parts),
                       cuatom_cpu_cover(tally->slots, CUATOM_CPU_BLOCK), merge_block, tally);
}
