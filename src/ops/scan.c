#include <stdlib.h>

#include "ops/general.h"
#include "ops/private.h"
#include "runtime/exact.h"
#include "runtime/formula.h"

/* What libcuatom_mpi asks of a scan. */
typedef struct private_use {
    bool checks_only;
    const cuatom_wide *start;
} private_use;

static cuatom_status check_arrays(const cuatom_call *call, cuatom_op op, const cuatom_view *x,
                                  unsigned along, const cuatom_view *out,
                                  const cuatom_view *total) {
    const char *x_name = call->names.x;
    const unsigned out_types = cuatom_is_real(cuatom_type_of(x))
                                   ? CUATOM_BIT(cuatom_type_of(x))
                                   : cuatom_result_types(op, cuatom_type_of(x));
    CUATOM_TRY(cuatom_check_like("out", out, out_types, x_name, x, CUATOM_ALL_DIMS));
    const unsigned types = cuatom_result_types(op, out->type);
    if (total)
        CUATOM_TRY(cuatom_check_like("total", total, types, x_name, x, ~along));
    if (call->options.start)
        CUATOM_TRY(cuatom_check_like("start", call->options.start, types, x_name, x, 0));
    return CUATOM_SUCCESS;
}

/* Back ends compare labels of 8 or 32 bits, and an expression can narrow its own. */
static cuatom_status add_segments(cuatom_call *call, const cuatom_view *x, unsigned along,
                                  cuatom_operand *operand) {
    const cuatom_view *segments = call->options.segments;
    const unsigned types = cuatom_is_computed(segments) ? CUATOM_INTEGERS : CUATOM_FLAG_TYPES;
    const cuatom_role role = {.shape = x,
                              .along = along,
                              .type = CUATOM_I32,
                              .takes_bytes = true,
                              .sees_neighbours = true};
    CUATOM_TRY(cuatom_check_companion("segments", segments, types, call->names.x, x));
    return cuatom_add_role(call, "segments", segments, &role, operand);
}

static cuatom_status add_start(cuatom_call *call, cuatom_scan_job *job,
                               const cuatom_output **stored) {
    const cuatom_view *start = call->options.start;
    job->has_start = true;
    job->start_type = start->type;
    cuatom_residence residence;
    CUATOM_TRY(cuatom_find(call->ctx, "start", start->data, &residence));
    bool by_value = false;
    CUATOM_TRY(cuatom_travels_by_value(call, residence, &by_value));
    if (!by_value)
        return cuatom_add_output(call, "start", start, CUATOM_READ, stored);
    job->start = cuatom_load_number(start->data, start->type, 0);
    return CUATOM_SUCCESS;
}

/* Whether neighbouring lines are the nearest neighbours in memory, as the lines stand. */
static bool has_lines_side_by_side(const cuatom_operand *operand) {
    const int64_t apart = llabs(operand->across.stride[0]);
    bool nearest = apart < llabs(operand->along.stride[0]);
    for (int d = 1; d < operand->across.rank; d++)
        nearest &= apart < llabs(operand->across.stride[d]);
    return nearest;
}

static cuatom_status scan(cuatom_call *call, cuatom_op op, const cuatom_view *x,
                          const cuatom_options *options, const cuatom_view *out,
                          const cuatom_view *total, private_use use) {
    CUATOM_TRY(cuatom_add_options(call, options, 0,
                                  CUATOM_TAKES_SELECTION | CUATOM_TAKES_SEGMENTS |
                                      CUATOM_TAKES_START | CUATOM_ALONG_DIM | CUATOM_EXCLUSIVE |
                                      CUATOM_REVERSE));
    unsigned along = 0;
    CUATOM_TRY(cuatom_check_op(op));
    CUATOM_TRY(cuatom_check_input(call->names.x, x, CUATOM_NUMBERS));
    CUATOM_TRY(cuatom_line_dims(&call->options, x, &along));
    CUATOM_TRY(check_arrays(call, op, x, along, out, total));

    cuatom_scan_job job = {.op = op,
                           .exclusive = call->options.flags & CUATOM_EXCLUSIVE,
                           .fortran = call->fortran,
                           .total_type = total ? total->type : out->type};
    const cuatom_output *prefixes = NULL, *totals = NULL, *start = NULL, *wide_start = NULL;
    CUATOM_TRY(cuatom_add_output(call, "total", total, CUATOM_RESULT, &totals));
    if (call->options.start)
        CUATOM_TRY(add_start(call, &job, &start));
    if (use.start)
        CUATOM_TRY(cuatom_add_words(call, "the accumulators", use.start, sizeof *use.start, 1,
                                    CUATOM_READ, &wide_start));
    CUATOM_TRY(cuatom_add_output(call, "out", out, CUATOM_OUT | CUATOM_REPLACES, &prefixes));
    CUATOM_TRY(cuatom_add_field(call, x, along, &job.field));
    if (call->options.segments)
        CUATOM_TRY(add_segments(call, x, along, &job.segments));
    cuatom_expect_overflow(call, op, cuatom_type_of(x));
    call->rounds = cuatom_adds_reals(op, cuatom_type_of(x));
    if (use.checks_only)
        return cuatom_accept(call);
    cuatom_make_operand(&job.out, out, along);
    /* Scattered writes cost more than scattered reads. The totals are the first output. */
    if (!has_lines_side_by_side(&job.out))
        cuatom_sort_lines(&job.field, x, along, 2, (cuatom_operand *[]){&job.segments, &job.out},
                          totals ? 1 : 0, (cuatom_view *[]){&call->output[0].view});
    CUATOM_TRY(cuatom_start(call));

    job.total = cuatom_dense(totals);
    job.start_at = cuatom_dense(start);
    job.wide_start = cuatom_dense(wide_start);
    if (use.start)
        job.start_estimate = cuatom_estimate_of_wide(use.start);
    job.in_place = call->in_place;
    cuatom_operand *const operands[] = {&job.field.x, &job.field.mask, &job.segments, &job.out};
    if (call->options.flags & CUATOM_REVERSE)
        for (size_t i = 0; i < sizeof operands / sizeof operands[0]; i++)
            cuatom_reverse_lines(operands[i]);
    return call->workspace->backend->scan(call->workspace, &job);
}

cuatom_status cuatom_scan_as(cuatom_names names, cuatom_context *ctx, cuatom_op op,
                             const cuatom_view *x, const cuatom_options *options,
                             const cuatom_view *out, const cuatom_view *total) {
    cuatom_call call;
    cuatom_begin(&call, ctx, names);
    return cuatom_end(&call, scan(&call, op, x, options, out, total, (private_use){0}));
}

cuatom_status cuatom_check_scan(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                                const cuatom_options *options, const cuatom_view *out,
                                const cuatom_view *total) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){.function = "cuatom_scan", .x = "x", .result = "out"});
    return cuatom_end(&call,
                      scan(&call, op, x, options, out, total, (private_use){.checks_only = true}));
}

cuatom_status cuatom_scan(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                          const cuatom_options *options, const cuatom_view *out,
                          const cuatom_view *total) {
    return cuatom_scan_as((cuatom_names){.function = __func__, .x = "x", .result = "out"}, ctx, op,
                          x, options, out, total);
}

cuatom_status cuatom_scan_from(cuatom_context *ctx, const cuatom_view *x,
                               const cuatom_options *options, const cuatom_wide *start,
                               const cuatom_view *out, const cuatom_view *total) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){.function = "cuatom_scan", .x = "x", .result = "out"});
    return cuatom_end(
        &call, scan(&call, CUATOM_OP_SUM, x, options, out, total, (private_use){.start = start}));
}
