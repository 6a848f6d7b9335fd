#include "check/operand.h"

#include <stdlib.h>

#include "backend/program.h"
#include "backend/walk.h"
#include "check/view.h"

static void make_line(cuatom_walk *walk, int64_t count, int64_t stride) {
    walk->rank = 1;
    walk->count = walk->extent[0] = count;
    walk->stride[0] = stride;
}

static void make_walk(cuatom_walk *walk, const cuatom_view *view, unsigned dims) {
    walk->rank = 0;
    walk->count = 1;
    for (int d = 0; d < view->rank; d++)
        if (dims & CUATOM_BIT(d))
            cuatom_extend_walk(walk, view->extent[d], view->stride[d]);
    if (walk->count <= 1)
        make_line(walk, walk->count, cuatom_type_size(view->type));
}

void cuatom_make_operand(cuatom_operand *operand, const cuatom_view *view, unsigned along) {
    if (!view) {
        *operand = (cuatom_operand){0};
        return;
    }
    cuatom_view unchecked_strides;
    if (cuatom_count(view) == 0) {
        unchecked_strides = cuatom_view_array(NULL, view->type, view->rank, view->extent);
        view = &unchecked_strides;
    }
    operand->data = view->data;
    operand->type = view->type;
    operand->program = NULL;
    make_walk(&operand->along, view, along);
    make_walk(&operand->across, view, ~along);
}

static void turn_round(cuatom_operand *operand) {
    cuatom_walk *walk = &operand->along;
    for (int d = 0; d < walk->rank; d++) {
        if (operand->data)
            operand->data += walk->stride[d] * (walk->extent[d] - 1);
        walk->stride[d] = -walk->stride[d];
    }
}

void cuatom_reverse_lines(cuatom_operand *operand) {
    if (operand->data || operand->program)
        turn_round(operand);
    for (int a = 0; operand->program && a < operand->program->arrays; a++)
        turn_round(&operand->program->array[a]);
}

/* The dimensions of a walk that have several elements, and the order to take them in. */
typedef struct arrangement {
    bool across;
    int rank;
    int64_t extent[CUATOM_MAX_RANK];
    int order[CUATOM_MAX_RANK];
} arrangement;

static cuatom_walk *walk_of(cuatom_operand *operand, const arrangement *dims) {
    return dims->across ? &operand->across : &operand->along;
}

/* Parts the dimensions that make_walk merged. */
static void find_strides(const cuatom_walk *walk, const arrangement *dims, int64_t *stride) {
    int64_t within = 1;
    for (int d = 0, merged = 0; d < dims->rank; d++) {
        stride[d] = walk->stride[merged] * within;
        within *= dims->extent[d];
        if (within == walk->extent[merged]) {
            merged++;
            within = 1;
        }
    }
}

static void rearrange_walk(cuatom_walk *walk, const arrangement *dims) {
    int64_t stride[CUATOM_MAX_RANK];
    find_strides(walk, dims, stride);
    walk->rank = 0;
    walk->count = 1;
    for (int d = 0; d < dims->rank; d++)
        cuatom_extend_walk(walk, dims->extent[dims->order[d]], stride[dims->order[d]]);
}

static void rearrange_operand(cuatom_operand *operand, const arrangement *dims) {
    if (!operand->type)
        return;
    rearrange_walk(walk_of(operand, dims), dims);
    for (int a = 0; operand->program && a < operand->program->arrays; a++)
        rearrange_walk(walk_of(&operand->program->array[a], dims), dims);
}

/* An array that lacks a dimension says nothing about the order. */
static bool is_out_of_order(const cuatom_walk *walk) {
    bool falls = false;
    for (int d = 0; d < walk->rank; d++) {
        if (walk->stride[d] == 0)
            return false;
        falls |= d > 0 && llabs(walk->stride[d]) < llabs(walk->stride[d - 1]);
    }
    return falls;
}

/* Sorts the dimensions `chosen` of the field by the strides of its data. False if they are in
 * order. */
static bool sort_dims(cuatom_field *field, const cuatom_view *shape, unsigned chosen, int count,
                      cuatom_operand *const *companions, arrangement *dims) {
    const cuatom_walk *walk = walk_of(&field->x, dims);
    if (!is_out_of_order(walk))
        return false;
    for (int d = 0; d < shape->rank; d++)
        if ((chosen & CUATOM_BIT(d)) && shape->extent[d] > 1)
            dims->extent[dims->rank++] = shape->extent[d];
    int64_t stride[CUATOM_MAX_RANK];
    find_strides(walk, dims, stride);
    for (int d = 0; d < dims->rank; d++) {
        int at = d;
        for (; at > 0 && llabs(stride[dims->order[at - 1]]) > llabs(stride[d]); at--)
            dims->order[at] = dims->order[at - 1];
        dims->order[at] = d;
    }
    rearrange_operand(&field->x, dims);
    rearrange_operand(&field->mask, dims);
    for (int c = 0; c < count; c++)
        rearrange_operand(companions[c], dims);
    return true;
}

void cuatom_follow_memory(cuatom_field *field, const cuatom_view *shape, unsigned along, int count,
                          cuatom_operand *const *companions, cuatom_walk *places) {
    if (field->x.along.rank == 1)
        return;
    arrangement dims = {.across = false};
    if (sort_dims(field, shape, along, count, companions, &dims) && places) {
        make_line(places, field->x.along.count, 1);
        rearrange_walk(places, &dims);
        field->places = places;
    }
}

static void rearrange_view(cuatom_view *view, const arrangement *dims) {
    int64_t stride[CUATOM_MAX_RANK] = {0};
    for (int d = 0, kept = 0; d < view->rank; d++)
        if (view->extent[d] > 1)
            stride[kept++] = view->stride[d];
    view->rank = dims->rank;
    for (int d = 0; d < dims->rank; d++) {
        view->extent[d] = dims->extent[dims->order[d]];
        view->stride[d] = stride[dims->order[d]];
    }
}

void cuatom_sort_lines(cuatom_field *field, const cuatom_view *shape, unsigned along, int count,
                       cuatom_operand *const *companions, int results, cuatom_view *const *result) {
    if (field->x.across.rank == 1)
        return;
    arrangement dims = {.across = true};
    const bool sorted = sort_dims(field, shape, ~along, count, companions, &dims);
    for (int r = 0; sorted && r < results; r++)
        rearrange_view(result[r], &dims);
}

cuatom_shape cuatom_shape_of(const cuatom_view *view, bool fortran) {
    cuatom_shape shape = {
        .type = cuatom_type_of(view), .rank = (int16_t)view->rank, .fortran = fortran};
    memcpy(shape.extent, view->extent, (size_t)view->rank * sizeof *shape.extent);
    return shape;
}
