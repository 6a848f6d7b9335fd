#include "cpu/slabs.h"

#include <stdlib.h>

#include "cpu/simd.h"

enum {
    SHORTEST_LINE = 1 << 15,
    SMALLEST_PLANE = 256, /* the cache keeps the lines of a smaller one until the next */
    VISITED_BYTES = 256,  /* of neighbours in memory */
    FEWEST_BYTES = 64 << 10,
    MOST_BYTES = 16 << 20,
    TILE_BYTES = 16 << 10
};

/* ---- Plans ---- */

/* Gives the bytes of room that it needs. */
static int64_t plan_slab(cuatom_cpu_slab *slab, const cuatom_operand *operand, int64_t parts) {
    *slab = (cuatom_cpu_slab){.given = operand, .plane = 1};
    if (!operand || !operand->type || operand->program || operand->across.count != 1)
        return 0;
    const cuatom_walk *walk = &operand->along;
    for (int d = 1; d < walk->rank; d++)
        if (walk->stride[d] != 0 && llabs(walk->stride[d]) < llabs(walk->stride[slab->dim]))
            slab->dim = d;
    for (int d = 0; d < slab->dim; d++)
        slab->plane *= walk->extent[d];
    const int64_t step = llabs(walk->stride[slab->dim]);
    if (slab->plane < SMALLEST_PLANE || step >= CUATOM_CPU_CACHE_LINE ||
        llabs(walk->stride[0]) < CUATOM_CPU_CACHE_LINE)
        return 0;
    const int64_t bytes = slab->plane * cuatom_type_size(operand->type);
    const int64_t planes =
        cuatom_cpu_least(walk->extent[slab->dim], walk->count / slab->plane / parts);
    slab->depth = cuatom_cpu_least(
        planes, cuatom_cpu_clamp(VISITED_BYTES / step, FEWEST_BYTES / bytes, MOST_BYTES / bytes));
    return slab->depth > 1 ? slab->depth * bytes : 0;
}

static cuatom_status make_room(cuatom_workspace *workspace, cuatom_cpu_slab *slab, int64_t bytes) {
    slab->room = bytes > 0 ? cuatom_scratch(workspace, bytes) : NULL;
    return bytes > 0 && !slab->room ? CUATOM_ERROR_MEMORY : CUATOM_SUCCESS;
}

cuatom_status cuatom_cpu_plan_slabs(cuatom_workspace *workspace, const cuatom_field *field,
                                    const cuatom_operand *out, int64_t parts,
                                    cuatom_cpu_slabs **slabs) {
    *slabs = NULL;
    if ((field->x.type ? &field->x : &field->mask)->along.count < SHORTEST_LINE)
        return CUATOM_SUCCESS;
    cuatom_cpu_slabs model = {.out.type = 0};
    const int64_t x_bytes = plan_slab(&model.of_x, &field->x, parts);
    const int64_t mask_bytes = plan_slab(&model.of_mask, &field->mask, parts);
    const int64_t out_bytes = plan_slab(&model.of_out, out, parts);
    if (x_bytes + mask_bytes + out_bytes == 0)
        return CUATOM_SUCCESS;
    *slabs = cuatom_scratch(workspace, parts * (int64_t)sizeof model);
    if (!*slabs)
        return CUATOM_ERROR_MEMORY;
    for (cuatom_cpu_slabs *own = *slabs; own < *slabs + parts; own++) {
        *own = model;
        CUATOM_TRY(make_room(workspace, &own->of_x, x_bytes));
        CUATOM_TRY(make_room(workspace, &own->of_mask, mask_bytes));
        CUATOM_TRY(make_room(workspace, &own->of_out, out_bytes));
    }
    return CUATOM_SUCCESS;
}

/* ---- Transposing ---- */

/* Goes through a dense tile, since at some strides the cache holds only a few of the lines. */
CUATOM_CPU_TEMPLATE void transpose_sized(int64_t size, const cuatom_cpu_slab *slab, bool stores) {
    const cuatom_walk *walk = &slab->given->along;
    const int64_t held = slab->held.end - slab->held.first;
    const int64_t width = cuatom_cpu_least(held, slab->plane), planes = held / width;
    const int64_t pitch = walk->stride[0], step = walk->stride[slab->dim];
    const int64_t widest = TILE_BYTES / (planes * size);
    _Alignas(CUATOM_CPU_CACHE_LINE) char tile[TILE_BYTES];
    cuatom_cpu_position at;
    cuatom_cpu_find(&at, slab->given, (cuatom_cpu_span){.first = slab->held.first});
    for (int64_t done = 0, count; done < width; done += count) {
        count =
            cuatom_cpu_least(cuatom_cpu_least(width - done, cuatom_cpu_left_in_row(&at)), widest);
        char *const dense = slab->room + done * size;
        for (int64_t i = 0; !stores && i < count; i++)
            cuatom_cpu_copy_row(size, tile + i * planes * size, size, at.address + i * pitch, step,
                                planes);
        for (int64_t p = 0; p < planes; p++)
            if (stores)
                cuatom_cpu_copy_row(size, tile + p * size, planes * size, dense + p * width * size,
                                    size, count);
            else
                cuatom_cpu_copy_row(size, dense + p * width * size, size, tile + p * size,
                                    planes * size, count);
        for (int64_t i = 0; stores && i < count; i++)
            cuatom_cpu_copy_row(size, at.address + i * pitch, step, tile + i * planes * size, size,
                                planes);
        cuatom_cpu_move_on(&at, count);
    }
}

static void transpose(const cuatom_cpu_slab *slab, bool stores) {
    const int size = cuatom_type_size(slab->given->type);
    if (size == sizeof(int64_t))
        transpose_sized(sizeof(int64_t), slab, stores);
    else if (size == sizeof(int32_t))
        transpose_sized(sizeof(int32_t), slab, stores);
    else
        transpose_sized(sizeof(int8_t), slab, stores);
}

/* ---- Turning ---- */

/* Whole planes, or else part of one, since another thread may be writing the rest. */
static int64_t end_of_slab(const cuatom_cpu_slab *slab, cuatom_cpu_range left) {
    const int64_t number = left.first / slab->plane, extent = slab->given->along.extent[slab->dim];
    const int64_t whole = cuatom_cpu_least((left.end - left.first) / slab->plane,
                                           cuatom_cpu_least(slab->depth, extent - number % extent));
    if (whole > 0 && left.first % slab->plane == 0)
        return left.first + whole * slab->plane;
    return cuatom_cpu_least((number + 1) * slab->plane, left.end);
}

/* Gives the end of the places that `stand_in` then has. */
static int64_t turn(cuatom_cpu_slab *slab, cuatom_operand *stand_in, cuatom_cpu_range left,
                    bool stores) {
    if (!slab->room || !stand_in->type)
        return left.end;
    if (left.first < slab->held.end)
        return slab->held.end;
    if (stores && slab->held.first < slab->held.end)
        transpose(slab, true);
    if (left.first == left.end)
        return left.end;
    slab->held = (cuatom_cpu_range){left.first, end_of_slab(slab, left)};
    if (!stores)
        transpose(slab, false);
    const int64_t size = cuatom_type_size(stand_in->type), count = stand_in->along.count;
    stand_in->along = (cuatom_walk){.rank = 1, .count = count, .extent = {count}, .stride = {size}};
    stand_in->data = slab->room - left.first * size;
    return slab->held.end;
}

void cuatom_cpu_open_slabs(cuatom_cpu_slabs *slabs, const cuatom_field *field,
                           const cuatom_operand *out, cuatom_cpu_range *range) {
    slabs->field = *field;
    slabs->out = out ? *out : (cuatom_operand){0};
    slabs->end = range->end;
    range->end = range->first;
    slabs->of_x.held = slabs->of_mask.held = slabs->of_out.held = *range;
}

bool cuatom_cpu_turn_slabs(cuatom_cpu_slabs *slabs, cuatom_cpu_range *range) {
    const cuatom_cpu_range left = {range->end, slabs->end};
    range->first = left.first;
    range->end = turn(&slabs->of_out, &slabs->out, left, true);
    range->end = cuatom_cpu_least(range->end, turn(&slabs->of_x, &slabs->field.x, left, false));
    range->end =
        cuatom_cpu_least(range->end, turn(&slabs->of_mask, &slabs->field.mask, left, false));
    return range->first < range->end;
}
