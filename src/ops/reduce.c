#include "ops/general.h"
#include "ops/private.h"
#include "ops/subject.h"
#include "runtime/exact.h"
#include "runtime/formula.h"

typedef struct reduction {
    cuatom_op op; /* as the caller knows it; a findloc is a maximum, and a dot product a sum */
    cuatom_subject subject;
    const cuatom_options *options;
    const cuatom_view *value, *index;
    unsigned taken; /* options, besides a selection and dimensions */
} reduction;

static cuatom_status check_choice(const cuatom_call *call, const reduction *asked) {
    const unsigned flags = call->options.flags;
    const bool locates = cuatom_operator_of(asked->op).locates;
    if (!asked->value && !asked->index && !(asked->taken & CUATOM_ACCUMULATE))
        return cuatom_refuse("%s is %s", locates ? cuatom_words()->index : call->names.result,
                             cuatom_words()->missing);
    if (!asked->value && !asked->index)
        return cuatom_refuse("value and %s are both %s", cuatom_words()->index,
                             cuatom_words()->several_missing);
    CUATOM_TRY(cuatom_check_locates(asked->op, asked->index));
    if ((flags & CUATOM_BACK) && !locates)
        return cuatom_refuse("%s has %s, which is for a location", cuatom_words()->options,
                             cuatom_flag_name(CUATOM_BACK));
    if ((flags & CUATOM_ACCUMULATE) &&
        (!locates || asked->index || (flags & (CUATOM_ALONG_DIM | CUATOM_PER_DIM))))
        return cuatom_refuse("%s has %s, which is for a minimum or maximum with no %s and no dim",
                             cuatom_words()->options, cuatom_flag_name(CUATOM_ACCUMULATE),
                             cuatom_words()->index);
    return CUATOM_SUCCESS;
}

static cuatom_status check_results(const cuatom_call *call, const reduction *asked, unsigned along,
                                   bool subscripts) {
    const cuatom_names *names = &call->names;
    const cuatom_view *x = asked->subject.x;
    const cuatom_view one_each = cuatom_view_vector(NULL, CUATOM_I64, x->rank);
    CUATOM_TRY(check_choice(call, asked));
    if (asked->value)
        CUATOM_TRY(
            cuatom_check_like(names->result, asked->value,
                              cuatom_result_types(asked->op, cuatom_subject_type(&asked->subject)),
                              names->x, x, ~along));
    if (asked->index)
        CUATOM_TRY(cuatom_check_like(cuatom_words()->index, asked->index, CUATOM_BIT(CUATOM_I64),
                                     names->x, subscripts ? &one_each : x,
                                     subscripts ? along : ~along));
    return CUATOM_SUCCESS;
}

/* Starts the call, and runs the job from each line's end. A line of nothing but NaN is still
 * located at its first element, which under a mask takes a reading of that. */
static cuatom_status start_backwards(cuatom_call *call, const cuatom_view *x, unsigned along,
                                     cuatom_reduce_job *job) {
    cuatom_field *field = &job->field;
    const bool seeks_first =
        field->mask.type && cuatom_is_real(field->x.type) && !field->filter.bounded;
    cuatom_reduce_job first = {.field = {.mask = field->mask,
                                         .filter.invert_mask = field->filter.invert_mask,
                                         .places = field->places},
                               .report = {.op = CUATOM_OP_MIN, .shape = {.type = CUATOM_I32}}};
    if (seeks_first) {
        cuatom_formulas formulas;
        CUATOM_TRY(cuatom_open_formulas(&formulas, call, x, 1, &(const cuatom_view *){NULL}));
        const cuatom_root root = {
            .node = cuatom_constant_node(formulas.graph, CUATOM_I32, (cuatom_number){.integer = 0}),
            .operand = &first.field.x};
        CUATOM_TRY(cuatom_close_formulas(&formulas, along, 1, &root));
        /* A constant has no order of its own. */
        first.field.x.along = field->x.along;
        first.field.x.across = field->x.across;
    }
    CUATOM_TRY(cuatom_start(call));
    if (seeks_first) {
        job->report.first_selected = first.report.index =
            cuatom_scratch(call->workspace, field->x.across.count * (int64_t)sizeof(int64_t));
        if (!first.report.index)
            return CUATOM_ERROR_MEMORY;
        CUATOM_TRY(call->workspace->backend->reduce(call->workspace, &first));
    }
    cuatom_reverse_lines(&field->x);
    cuatom_reverse_lines(&field->mask);
    job->report.reversed_length = field->x.along.count;
    return CUATOM_SUCCESS;
}

static cuatom_status reduce(cuatom_call *call, const reduction *asked) {
    const cuatom_view *x = asked->subject.x, *value = asked->value, *index = asked->index;
    CUATOM_TRY(cuatom_add_options(call, asked->options, 0,
                                  CUATOM_TAKES_SELECTION | CUATOM_ALONG_DIM | CUATOM_PER_DIM |
                                      asked->taken));
    const bool atomic = call->options.flags & CUATOM_ACCUMULATE;
    if (atomic && cuatom_words()->atomic_value)
        call->names.result = cuatom_words()->atomic_value;
    const bool whole = !(call->options.flags & (CUATOM_ALONG_DIM | CUATOM_PER_DIM));
    const bool subscripts = whole && index && index->rank == 1 && index->extent[0] != 1;
    unsigned along = 0;
    CUATOM_TRY(cuatom_check_reduction_op(asked->op));
    CUATOM_TRY(cuatom_check_subject(call, &asked->subject));
    CUATOM_TRY(cuatom_line_dims(&call->options, x, &along));
    CUATOM_TRY(check_results(call, asked, along, subscripts));

    const int type = cuatom_subject_type(&asked->subject);
    const cuatom_op op = cuatom_folding_op(asked->op);
    /* The mailbox is watched in words of four bytes. */
    const unsigned use = value && value->type == CUATOM_I8 ? CUATOM_WRITTEN : CUATOM_RESULT;
    const cuatom_output *values = NULL, *indices = NULL;
    cuatom_reduce_job job;
    job.unrounded = NULL;
    job.estimates = NULL;
    job.report =
        (cuatom_report){.value_type = value ? value->type : type,
                        .op = (int8_t)op,
                        .subscripts = subscripts,
                        .atomic = atomic,
                        .logical = !cuatom_is_sum(op) && asked->subject.kind != CUATOM_ELEMENTS,
                        .shape = cuatom_shape_of(x, call->fortran)};
    job.report.shape.type = type;
    call->rounds = cuatom_adds_reals(op, type);
    cuatom_expect_overflow(call, op, type);
    CUATOM_TRY(
        cuatom_add_output(call, call->names.result, value, atomic ? CUATOM_OUT : use, &values));
    CUATOM_TRY(cuatom_add_output(call, cuatom_words()->index, index, CUATOM_RESULT, &indices));
    cuatom_walk places;
    CUATOM_TRY(
        cuatom_add_subject(call, &asked->subject, along, &job.field, index ? &places : NULL));
    if (!whole)
        cuatom_sort_lines(&job.field, x, along, 0, NULL, call->outputs,
                          (cuatom_view *[]){&call->output[0].view, &call->output[1].view});
    const bool backwards = (call->options.flags & CUATOM_BACK) && index && cuatom_count(x) > 0;
    CUATOM_TRY(backwards ? start_backwards(call, x, along, &job) : cuatom_start(call));
    job.report.value = cuatom_dense(values);
    job.report.index = cuatom_dense(indices);
    return call->workspace->backend->reduce(call->workspace, &job);
}

static cuatom_status call_reduce(cuatom_names names, cuatom_context *ctx, const reduction *asked) {
    cuatom_call call;
    cuatom_begin(&call, ctx, names);
    return cuatom_end(&call, reduce(&call, asked));
}

cuatom_status cuatom_reduce_as(cuatom_names names, cuatom_context *ctx, cuatom_op op,
                               const cuatom_view *x, const cuatom_options *options,
                               const cuatom_view *value, const cuatom_view *index) {
    if (op == CUATOM_OP_NORM2)
        return cuatom_norm_as(names, ctx, x, options, value, index);
    cuatom_subject subject = {.kind = CUATOM_ELEMENTS, .x = x};
    if (op == CUATOM_OP_COUNT || op == CUATOM_OP_ANY || op == CUATOM_OP_ALL)
        subject.kind = op == CUATOM_OP_ALL ? CUATOM_VACUOUS_TRUTHS : CUATOM_TRUTHS;
    return call_reduce(
        names, ctx,
        &(reduction){op, subject, options, value, index, CUATOM_ACCUMULATE | CUATOM_BACK});
}

cuatom_status cuatom_reduce(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                            const cuatom_options *options, const cuatom_view *value,
                            const cuatom_view *index) {
    return cuatom_reduce_as((cuatom_names){.function = __func__, .x = "x", .result = "value"}, ctx,
                            op, x, options, value, index);
}

cuatom_status cuatom_dot_product(cuatom_context *ctx, const cuatom_view *x, const cuatom_view *y,
                                 const cuatom_options *options, const cuatom_view *value) {
    const reduction asked = {.op = CUATOM_OP_SUM,
                             .subject = {.kind = CUATOM_PRODUCTS, .x = x, .other = y},
                             .options = options,
                             .value = value};
    return call_reduce((cuatom_names){__func__, cuatom_words()->first_factor, "value"}, ctx,
                       &asked);
}

cuatom_status cuatom_findloc(cuatom_context *ctx, const cuatom_view *x, const cuatom_view *wanted,
                             const cuatom_options *options, const cuatom_view *index) {
    const reduction asked = {.op = CUATOM_OP_MAX,
                             .subject = {.kind = CUATOM_MATCHES, .x = x, .other = wanted},
                             .options = options,
                             .index = index,
                             .taken = CUATOM_BACK};
    return call_reduce((cuatom_names){.function = __func__, .x = "x"}, ctx, &asked);
}

static cuatom_status add_up_bits(cuatom_call *call, const cuatom_view *x,
                                 const cuatom_options *options, int64_t *checksum) {
    const cuatom_view result = cuatom_view_scalar(checksum, CUATOM_I64);
    cuatom_reduce_job job = {.report = {.op = CUATOM_OP_CHECKSUM, .value_type = CUATOM_I64}};
    const cuatom_output *output = NULL;
    CUATOM_TRY(cuatom_add_options(call, options, 0, CUATOM_TAKES_SELECTION));
    CUATOM_TRY(cuatom_check_input(call->names.x, x, CUATOM_NUMBERS));
    CUATOM_TRY(cuatom_check_view(call->names.result, &result, CUATOM_NUMBERS));
    CUATOM_TRY(cuatom_add_output(call, call->names.result, &result, CUATOM_RESULT, &output));
    const cuatom_subject bits = {.x = x, .shows_bits = true};
    CUATOM_TRY(cuatom_add_subject(call, &bits, CUATOM_ALL_DIMS, &job.field, NULL));
    CUATOM_TRY(cuatom_start(call));
    job.report.value = cuatom_dense(output);
    job.report.shape = cuatom_shape_of(x, call->fortran);
    return call->workspace->backend->reduce(call->workspace, &job);
}

cuatom_status cuatom_checksum(cuatom_context *ctx, const cuatom_view *x,
                              const cuatom_options *options, int64_t *checksum) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){.function = __func__, .x = "x", .result = "checksum"});
    return cuatom_end(&call, add_up_bits(&call, x, options, checksum));
}

/* Into `sums`, or else `estimates`. */
static cuatom_status sum_unrounded(cuatom_call *call, const cuatom_subject *subject,
                                   const cuatom_options *options, cuatom_wide *sums,
                                   cuatom_estimate *estimates) {
    cuatom_reduce_job job = {.report.op = CUATOM_OP_SUM};
    const cuatom_output *output = NULL;
    unsigned along = 0;
    CUATOM_TRY(cuatom_add_options(call, options, 0,
                                  CUATOM_TAKES_SELECTION | CUATOM_ALONG_DIM | CUATOM_PER_DIM));
    CUATOM_TRY(cuatom_check_subject(call, subject));
    job.report.shape = cuatom_shape_of(subject->x, call->fortran);
    job.report.shape.type = cuatom_subject_type(subject);
    job.report.value_type = cuatom_wide_type(job.report.shape.type);
    call->rounds = cuatom_is_real(job.report.shape.type);
    CUATOM_TRY(cuatom_line_dims(&call->options, subject->x, &along));
    CUATOM_TRY(cuatom_add_subject(call, subject, along, &job.field, NULL));
    const int64_t lines = job.field.x.across.count;
    CUATOM_TRY(sums ? cuatom_add_words(call, "the accumulators", sums, sizeof *sums, lines,
                                       CUATOM_WRITTEN, &output)
                    : cuatom_add_words(call, "the accumulators", estimates, sizeof *estimates,
                                       lines, CUATOM_RESULT, &output));
    CUATOM_TRY(cuatom_start(call));
    if (sums)
        job.unrounded = cuatom_dense(output);
    else
        job.estimates = cuatom_dense(output);
    return call->workspace->backend->reduce(call->workspace, &job);
}

static const cuatom_names reduce_names = {.function = "cuatom_reduce", .x = "x", .result = "value"};

cuatom_status cuatom_sum_unrounded(cuatom_context *ctx, const cuatom_view *x,
                                   const cuatom_options *options, cuatom_wide *sums) {
    cuatom_call call;
    cuatom_begin(&call, ctx, reduce_names);
    return cuatom_end(&call, sum_unrounded(&call, &(cuatom_subject){.x = x}, options, sums, NULL));
}

cuatom_status cuatom_estimate_sums(cuatom_context *ctx, const cuatom_view *x,
                                   const cuatom_options *options, cuatom_estimate *estimates) {
    cuatom_call call;
    cuatom_begin(&call, ctx, reduce_names);
    return cuatom_end(&call,
                      sum_unrounded(&call, &(cuatom_subject){.x = x}, options, NULL, estimates));
}

cuatom_status cuatom_sum_products(cuatom_context *ctx, const cuatom_view *x, const cuatom_view *y,
                                  double scale, const cuatom_options *options,
                                  cuatom_estimate *estimates, cuatom_wide *sums) {
    const cuatom_subject subject = {
        .kind = y ? CUATOM_PRODUCTS : CUATOM_SQUARES, .x = x, .other = y, .scale = scale};
    cuatom_call call;
    cuatom_begin(&call, ctx, reduce_names);
    return cuatom_end(&call, sum_unrounded(&call, &subject, options, sums, estimates));
}
