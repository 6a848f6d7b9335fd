/* Minima, maxima and integer sums of lines. Where the lines are too few to keep many threads
 * busy they are cut into pieces. */
#include "cpu/best.h"
#include "cpu/columns.h"
#include "cpu/lanes.h"
#include "cpu/operations.h"
#include "cpu/places.h"
#include "cpu/stack.h"
#include "cpu/sum.h"
#include "cpu/terms.h"

enum { ENOUGH_TASKS = 128, PIECE_ELEMENTS = 1 << 16 };

typedef union partial {
    cuatom_i128 integer;
    cuatom_candidate best;
} partial;

typedef struct reduction {
    cuatom_workspace *workspace;
    const cuatom_field *field;
    const cuatom_report *report;
    cuatom_wide *unrounded;
    cuatom_operator op;
    cuatom_cpu_fold fold;
    bool sweep, locate;
    bool pins_at_once; /* a line is one batch, so its winner is located while that is at hand */
    cuatom_cpu_stack stack;
    int64_t lines, length;
    int64_t groups, pieces; /* a task is one piece of each line in a group */
    partial *partials;      /* [pieces][lines], or NULL when lines are whole */
} reduction;

static partial join(const reduction *plan, partial a, partial b) {
    if (plan->fold == CUATOM_CPU_ADD_INTEGERS)
        return (partial){.integer = a.integer + b.integer};
    return (partial){.best = cuatom_better(a.best, b.best, cuatom_is_real(plan->field->x.type))};
}

#define LOWER_ATOMICALLY(suffix, T, TYPE)                                                          \
    if (type == (TYPE)) {                                                                          \
        T stored;                                                                                  \
        T offered;                                                                                 \
        cuatom_store_number(&offered, type, 0, cuatom_key_number(key, type, flip, false));         \
        __atomic_load((T *)target, &stored, __ATOMIC_RELAXED);                                     \
        while (key < cuatom_key_##suffix(stored, flip) &&                                          \
               !__atomic_compare_exchange((T *)target, &stored, &offered, true, __ATOMIC_RELAXED,  \
                                          __ATOMIC_RELAXED)) {                                     \
        }                                                                                          \
    }

static void fold_atomically(void *target, int type, int64_t key, int flip) {
    CUATOM_TYPES(LOWER_ATOMICALLY)
}

static void report_integer(const reduction *plan, int64_t line, cuatom_i128 sum) {
    const int type = plan->report->value_type;
    if (plan->unrounded) {
        cuatom_wide_of_integer(&plan->unrounded[line], sum);
        return;
    }
    if (plan->op.fold == CUATOM_FOLD_SUM && !cuatom_fits(sum, type))
        cuatom_cpu_raise(plan->workspace, CUATOM_FAULT_OVERFLOW, type);
    cuatom_store_number(plan->report->value, type, line, (cuatom_number){.integer = (int64_t)sum});
}

static void report_line(const reduction *plan, int64_t line, partial whole) {
    const cuatom_report *report = plan->report;
    const int flip = plan->op.flip;
    if (plan->fold == CUATOM_CPU_ADD_INTEGERS)
        report_integer(plan, line, whole.integer);
    else if (report->atomic)
        fold_atomically(report->value, plan->field->x.type, whole.best.key, flip);
    else if (plan->locate && !plan->sweep && !plan->pins_at_once && !plan->field->places)
        cuatom_report_candidate(report, line,
                                cuatom_cpu_locate(whole.best, plan->field, line, flip));
    else
        cuatom_report_candidate(report, line, whole.best);
}

static void deliver(const reduction *plan, int64_t line, int64_t piece, partial part) {
    if (plan->partials)
        plan->partials[piece * plan->lines + line] = part;
    else
        report_line(plan, line, part);
}

static partial fold_line(const reduction *plan, int64_t line, cuatom_cpu_range range) {
    cuatom_cpu_batch batch;
    cuatom_cpu_open(&batch, plan->workspace, plan->field, line, range);
    partial part = {.integer = 0};
    if (plan->fold == CUATOM_CPU_LOWEST_KEY)
        part.best = cuatom_no_candidate();
    while (cuatom_cpu_next_long(&batch)) {
        if (plan->fold == CUATOM_CPU_LOWEST_KEY)
            cuatom_cpu_challenge(&part.best, &batch, plan->op.flip, 0);
        else if (plan->op.fold == CUATOM_FOLD_SUM)
            part.integer += cuatom_cpu_sum_integers(&batch);
        else
            part.integer += cuatom_cpu_sum_bits(&batch);
        if (plan->pins_at_once) {
            cuatom_cpu_pin_down(&part.best, &batch, plan->op.flip, 0);
            break;
        }
    }
    return part;
}

/* The first place of a step stands for all of them in the columns. */
static partial column_of(const reduction *plan, const cuatom_cpu_columns *columns, int column,
                         int later) {
    if (plan->fold == CUATOM_CPU_ADD_INTEGERS)
        return (partial){.integer = cuatom_cpu_column_sum(columns, column)};
    cuatom_candidate best = cuatom_cpu_column_best(columns, column);
    const cuatom_walk *places = plan->field->places;
    best.index += best.index == CUATOM_NOWHERE ? 0 : later * (places ? places->stride[0] : 1);
    return (partial){.best = best};
}

/* False, and perhaps after storing some, unless the results are the columns as they stand. */
static bool report_columns(const reduction *plan, cuatom_cpu_columns *columns,
                           cuatom_cpu_range lines) {
    const cuatom_report *report = plan->report;
    if (plan->partials || plan->stack.depth > 1 || plan->unrounded || report->logical ||
        report->reversed_length)
        return false;
    const int64_t size = cuatom_type_size(report->value_type);
    return cuatom_cpu_store_columns(
        columns, (int)(lines.end - lines.first),
        report->value ? (char *)report->value + lines.first * size : NULL, report->value_type,
        report->index ? report->index + lines.first : NULL, report->shape.fortran);
}

static void sweep_lines(const reduction *plan, int64_t group, int64_t piece,
                        cuatom_cpu_range places) {
    const cuatom_cpu_range lines = cuatom_cpu_lines_of(&plan->stack, group);
    const int width = (int)(lines.end - lines.first), depth = plan->stack.depth;
    cuatom_cpu_batch batch;
    cuatom_cpu_columns columns;
    const cuatom_field *field = plan->field;
    const bool keeps_reals = cuatom_is_real(field->x.type) && !field->mask.type &&
                             !field->filter.bounded && places.first < places.end;
    cuatom_cpu_open_columns(&columns, plan->report->op, plan->locate, width * depth,
                            keeps_reals ? field->x.type : 0);
    for (cuatom_cpu_range step = places; step.first < places.end; step.first = step.end) {
        step.end = cuatom_cpu_least(step.first + depth, places.end);
        /* Own places are evenly spaced only within a row. */
        if (field->places && depth > 1) {
            const int64_t row = field->places->extent[0];
            step.end = cuatom_cpu_least(step.end, (cuatom_cpu_quotient(step.first, row) + 1) * row);
        }
        const int64_t origin =
            cuatom_cpu_open_step(&batch, plan->workspace, &plan->stack, group, lines, step);
        while (cuatom_cpu_next(&batch)) {
            cuatom_cpu_expect(&field->x, batch.span);
            cuatom_cpu_add_to_columns(&columns, (int)(batch.span.first - origin), &batch,
                                      cuatom_cpu_own_place(field->places, step.first));
        }
    }
    if (report_columns(plan, &columns, lines))
        return;
    for (int j = 0; j < width; j++) {
        partial part = column_of(plan, &columns, j, 0);
        for (int later = 1; later < depth; later++)
            part = join(plan, part, column_of(plan, &columns, j + later * width, later));
        deliver(plan, lines.first + j, piece, part);
    }
}

static void reduce_task(void *argument, int64_t task) {
    const reduction *plan = argument;
    const int64_t piece = task / plan->groups;
    const cuatom_cpu_range range = cuatom_cpu_share(plan->length, plan->pieces, piece);
    const int64_t group = task % plan->groups;
    if (plan->sweep) {
        sweep_lines(plan, group, piece, range);
        return;
    }
    const cuatom_cpu_range lines = cuatom_cpu_share(plan->lines, plan->groups, group);
    for (int64_t line = lines.first; line < lines.end; line++)
        deliver(plan, line, piece, fold_line(plan, line, range));
}

static void join_pieces(const reduction *plan) {
    for (int64_t line = 0; line < plan->lines; line++) {
        partial whole = plan->partials[line];
        for (int64_t piece = 1; piece < plan->pieces; piece++)
            whole = join(plan, whole, plan->partials[piece * plan->lines + line]);
        report_line(plan, line, whole);
    }
}

cuatom_status cuatom_cpu_reduce(cuatom_workspace *workspace, const cuatom_reduce_job *job) {
    const cuatom_operand *x = &job->field.x;
    reduction plan = {.workspace = workspace,
                      .field = &job->field,
                      .report = &job->report,
                      .unrounded = job->unrounded,
                      .op = cuatom_operator_of(job->report.op),
                      .fold = cuatom_cpu_fold_of(job->report.op, x->type),
                      .locate = job->report.index != NULL,
                      .lines = x->across.count,
                      .length = x->along.count};
    const bool reals = plan.fold == CUATOM_CPU_ADD_REALS;
    CUATOM_TRY(cuatom_cpu_plan_stack(workspace, &plan.stack, &job->field,
                                     reals ? CUATOM_CPU_LANES : CUATOM_CPU_BATCH));
    plan.sweep = plan.stack.depth > 1 || cuatom_cpu_should_sweep(x);
    cuatom_cpu_log(workspace,
                   plan.stack.depth > 1 ? "reduce.stacks"
                   : plan.sweep         ? "reduce.sweep"
                                        : "reduce.lines",
                   cuatom_cpu_computes(&job->field));
    if (plan.lines == 0)
        return CUATOM_SUCCESS;
    if (reals)
        return cuatom_cpu_sum_reals(workspace, job, &plan.stack);

    const int64_t elements = plan.lines * plan.length;
    const int threads = cuatom_cpu_threads(elements);
    plan.groups =
        plan.sweep ? plan.stack.groups : cuatom_cpu_least(plan.lines, CUATOM_CPU_MAX_THREADS);
    plan.pieces = cuatom_cpu_least(elements / PIECE_ELEMENTS, ENOUGH_TASKS) / plan.groups;
    /* A longer search passes over more of its batches. */
    if (plan.fold == CUATOM_CPU_LOWEST_KEY && plan.groups == 1)
        plan.pieces = cuatom_cpu_least(plan.pieces, threads);
    if (plan.pieces > 1) {
        plan.partials =
            cuatom_scratch(workspace, plan.pieces * plan.lines * (int64_t)sizeof(partial));
        if (!plan.partials)
            return CUATOM_ERROR_MEMORY;
    } else {
        plan.pieces = 1;
    }
    plan.pins_at_once = plan.locate && !plan.sweep && plan.pieces == 1 && x->along.rank == 1 &&
                        !job->field.places && plan.length <= CUATOM_CPU_BATCH;
    cuatom_cpu_run(threads, plan.groups * plan.pieces, reduce_task, &plan);
    if (plan.partials)
        join_pieces(&plan);
    return CUATOM_SUCCESS;
}
