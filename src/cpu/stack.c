#include "cpu/stack.h"

#include <stdlib.h>

#include "backend/program.h"
#include "backend/walk.h"

/* Joining the columns at the end costs more than stacking saves, beyond these. */
enum { FEWEST_STEPS = 32, MOST_LINES = 160 };

/* `width` ends with a dimension of the caller's array, though this operand may have merged that. */
static void stack_walks(cuatom_operand *operand, int64_t width) {
    const cuatom_walk *lines = &operand->across, *places = &operand->along;
    cuatom_walk along = {.count = 1}, across = {.count = 1};
    for (int d = 0; d < lines->rank; d++) {
        const int64_t taken = cuatom_cpu_least(lines->extent[d], width / along.count);
        cuatom_extend_walk(&along, taken, lines->stride[d]);
        cuatom_extend_walk(&across, lines->extent[d] / taken, lines->stride[d] * taken);
    }
    for (int d = 0; d < places->rank; d++)
        cuatom_extend_walk(&along, places->extent[d], places->stride[d]);
    operand->along = along;
    operand->across = across.rank ? across : (cuatom_walk){.rank = 1, .count = 1, .extent = {1}};
}

static cuatom_status stack_operand(cuatom_workspace *workspace, cuatom_operand *operand,
                                   int64_t width) {
    if (operand->type)
        stack_walks(operand, width);
    if (!operand->type || !operand->program)
        return CUATOM_SUCCESS;
    const int arrays = operand->program->arrays;
    cuatom_program *program =
        cuatom_scratch(workspace, (int64_t)(sizeof *program + arrays * sizeof *program->array));
    if (!program)
        return CUATOM_ERROR_MEMORY;
    *program = *operand->program;
    program->array = (cuatom_operand *)(program + 1);
    for (int k = 0; k < arrays; k++) {
        program->array[k] = operand->program->array[k];
        stack_walks(&program->array[k], width);
    }
    operand->program = program;
    return CUATOM_SUCCESS;
}

/* The lines that lie between one place and the next. */
static int64_t interleaved_lines(const cuatom_operand *x) {
    int64_t lines = 1;
    for (int d = 0; d < x->across.rank && llabs(x->across.stride[d]) < llabs(x->along.stride[0]);
         d++)
        lines *= x->across.extent[d];
    return lines;
}

cuatom_status cuatom_cpu_plan_stack(cuatom_workspace *workspace, cuatom_cpu_stack *stack,
                                    const cuatom_field *field, int widest) {
    const cuatom_operand *x = &field->x;
    stack->given = field;
    stack->depth = 1;
    stack->groups = x->across.count;
    if (x->across.count <= 1)
        return CUATOM_SUCCESS;
    const int64_t width = interleaved_lines(x);
    int64_t depth = width > 1 && width <= MOST_LINES
                        ? cuatom_cpu_least(widest / width, x->along.count / FEWEST_STEPS)
                        : 1;
    if (field->places)
        depth = cuatom_cpu_least(depth, field->places->extent[0]);
    stack->groups = depth > 1 ? x->across.count / width : cuatom_cpu_groups(x, widest);
    if (depth <= 1)
        return CUATOM_SUCCESS;
    stack->depth = (int)depth;
    stack->width = (int)width;
    stack->stacked = *field;
    CUATOM_TRY(stack_operand(workspace, &stack->stacked.x, width));
    return stack_operand(workspace, &stack->stacked.mask, width);
}
