#include "check/axis.h"
#include "check/filter.h"
#include "ops/extrema.h"
#include "ops/general.h"
#include "ops/private.h"
#include "runtime/exact.h"

typedef struct request {
    cuatom_axis axis[CUATOM_MAX_VARIABLES];
    const cuatom_output *edges[CUATOM_MAX_VARIABLES], *outside[CUATOM_MAX_VARIABLES], *counts;
    cuatom_wide *unrounded;        /* stands in for the counts */
    cuatom_extrema_record *ranges; /* unless NULL, nothing is counted, and these are the results */
    bool exact;
    cuatom_histogram_job job;
} request;

static cuatom_status name_axis(const cuatom_call *call, const request *asked, int v,
                               cuatom_status status) {
    if (status == CUATOM_SUCCESS || asked->job.variables == 1)
        return status;
    return cuatom_name_part(status, "axis", v + call->fortran);
}

static cuatom_status read_axes(const cuatom_call *call, request *asked, const cuatom_axis *axes,
                               int sample_type, const cuatom_view *counts) {
    cuatom_histogram_job *job = &asked->job;
    cuatom_view model = {.rank = job->variables};
    CUATOM_REQUIRE_POINTER(axes);
    for (int v = 0; v < job->variables; v++) {
        cuatom_axis *axis = &asked->axis[v];
        CUATOM_TRY(cuatom_read_sized("axes", axes, v, axis, sizeof *axis));
        CUATOM_TRY(name_axis(call, asked, v,
                             cuatom_bins_of(axis, sample_type, call->fortran, &job->axis[v].bins)));
        CUATOM_TRY(name_axis(call, asked, v, cuatom_check_accumulation(axis, job->accumulate)));
        if (job->cells > UINT32_MAX || __builtin_mul_overflow(job->cells, axis->bins, &job->cells))
            return cuatom_refuse("the product of the axes' bins overflows: it must be below 2^32 "
                                 "without the last axis, and below 2^60 with it");
        if (v > 0 && cuatom_range_from_data(axis) && (call->options.flags & CUATOM_BOUNDS))
            return cuatom_refuse("%s has bounds, so only the first of the axes can take its "
                                 "range from the data; select with a mask instead",
                                 cuatom_words()->options);
        model.extent[v] = axis->bins;
    }
    if (asked->unrounded || asked->ranges)
        return CUATOM_SUCCESS;
    return cuatom_check_like("counts", counts,
                             CUATOM_BIT(call->options.weights ? CUATOM_F64 : CUATOM_I64),
                             "the bins", &model, CUATOM_ALL_DIMS);
}

static cuatom_status add_vector(cuatom_call *call, const char *name, void *data, cuatom_type type,
                                int64_t n, unsigned use, const cuatom_output **added) {
    const cuatom_view view = cuatom_view_vector(data, type, data ? n : 0);
    CUATOM_TRY(cuatom_check_view(name, &view, CUATOM_NUMBERS));
    return cuatom_add_output(call, name, &view, use, added);
}

static cuatom_status add_edges(cuatom_call *call, const cuatom_axis *axis,
                               const cuatom_output **edges) {
    const bool given = axis->binning == CUATOM_BINS_GIVEN;
    CUATOM_TRY(add_vector(call, "edges", axis->edges, CUATOM_F64, axis->bins + 1,
                          given ? CUATOM_READ : CUATOM_WRITTEN, edges));
    if (!given)
        return CUATOM_SUCCESS;
    if (cuatom_on_host((*edges)->residence) && !call->ctx->async) {
        CUATOM_TRY(cuatom_await_kernels(call));
        return cuatom_check_edges(axis, call->fortran);
    }
    call->faults |= CUATOM_BIT(CUATOM_FAULT_EDGES);
    return CUATOM_SUCCESS;
}

static cuatom_status add_outputs(cuatom_call *call, request *asked, const cuatom_view *counts) {
    for (int v = 0; v < asked->job.variables; v++)
        CUATOM_TRY(name_axis(call, asked, v, add_edges(call, &asked->axis[v], &asked->edges[v])));
    /* Bad edges leave the counts alone, so stand-ins have to start as copies. */
    const bool kept = asked->job.accumulate || (call->faults & CUATOM_BIT(CUATOM_FAULT_EDGES));
    const unsigned use = CUATOM_WRITTEN | (kept ? CUATOM_READ : 0);
    for (int v = 0; v < asked->job.variables; v++)
        CUATOM_TRY(add_vector(call, "outside", asked->axis[v].outside, CUATOM_I64, CUATOM_OUTSIDES,
                              use, &asked->outside[v]));
    if (asked->unrounded)
        return cuatom_add_words(call, "the accumulators", asked->unrounded,
                                sizeof *asked->unrounded, asked->job.cells, use, &asked->counts);
    return cuatom_add_output(call, "counts", counts, use, &asked->counts);
}

static cuatom_status add_inputs(cuatom_call *call, cuatom_histogram_job *job,
                                const cuatom_view *x) {
    CUATOM_TRY(cuatom_add_field(call, x, CUATOM_ALL_DIMS, &job->field));
    for (int v = 1; v < job->variables && v < CUATOM_MAX_VARIABLES; v++)
        CUATOM_TRY(cuatom_add_companion(call, cuatom_words()->other_variable[v - 1], &x[v],
                                        CUATOM_BIT(cuatom_type_of(x)), x, CUATOM_ALL_DIMS,
                                        &job->other[v - 1]));
    CUATOM_TRY(cuatom_add_companion(call, "weights", call->options.weights, CUATOM_REALS, x,
                                    CUATOM_ALL_DIMS, &job->weights));
    cuatom_operand *const companions[CUATOM_MAX_VARIABLES] = {&job->weights, &job->other[0],
                                                              &job->other[1]};
    cuatom_follow_memory(&job->field, x, CUATOM_ALL_DIMS, job->variables, companions, NULL);
    return CUATOM_SUCCESS;
}

/* The record is on the data's side, where the back end can turn it into bins. */
static cuatom_status find_range(cuatom_workspace *workspace, cuatom_histogram_job *job, int v,
                                cuatom_extrema_record *record) {
    const int type = job->field.x.type;
    cuatom_surveyed survey = {.field = job->field};
    if (v > 0) {
        survey.field.x = job->other[v - 1];
        survey.field.filter.absolute = false;
    }
    const bool log = job->axis[v].bins.lookup == CUATOM_LOOKUP_LOG;
    cuatom_narrow(&survey.field.filter, type, log ? 0 : -INFINITY, false, true);
    cuatom_narrow(&survey.field.filter, type, INFINITY, true, true);
    cuatom_pass pass;
    cuatom_make_survey(&pass, &survey, (cuatom_shape){.type = type}, 0);
    job->axis[v].range = record;
    return record ? cuatom_run_surveys(workspace, &pass, 1, record) : CUATOM_ERROR_MEMORY;
}

static cuatom_status run(cuatom_call *call, request *asked) {
    cuatom_workspace *workspace = call->workspace;
    cuatom_histogram_job *job = &asked->job;
    job->counts = cuatom_dense(asked->counts);
    for (int v = 0; v < job->variables; v++) {
        cuatom_axis_job *axis = &job->axis[v];
        axis->outside = cuatom_dense(asked->outside[v]);
        axis->edges = cuatom_dense(asked->edges[v]);
        if (!axis->edges && axis->bins.lookup == CUATOM_LOOKUP_LOG) {
            axis->edges =
                cuatom_scratch(workspace, (axis->bins.bins + 1) * (int64_t)sizeof(double));
            if (!axis->edges)
                return CUATOM_ERROR_MEMORY;
        }
        if (cuatom_range_from_data(&asked->axis[v]))
            CUATOM_TRY(
                find_range(workspace, job, v, cuatom_scratch(workspace, sizeof *axis->range)));
    }
    if (asked->exact) {
        const cuatom_field weights = {.x = job->weights,
                                      .mask = job->field.mask,
                                      .filter.invert_mask = job->field.filter.invert_mask};
        job->exact.unrounded = asked->unrounded ? job->counts : NULL;
        CUATOM_TRY(cuatom_prepare_limbs(call, &weights, job->cells, &job->exact));
    }
    return workspace->backend->histogram(workspace, job);
}

static cuatom_status report_ranges(cuatom_call *call, request *asked, const cuatom_view *x) {
    enum { WORDS = sizeof *asked->ranges / sizeof(int64_t) };
    const cuatom_output *records[CUATOM_MAX_VARIABLES] = {NULL};
    for (int v = 0; v < asked->job.variables; v++)
        if (cuatom_range_from_data(&asked->axis[v]))
            CUATOM_TRY(add_vector(call, "ranges", &asked->ranges[v], CUATOM_I64, WORDS,
                                  CUATOM_RESULT, &records[v]));
    CUATOM_TRY(add_inputs(call, &asked->job, x));
    CUATOM_TRY(cuatom_start(call));
    for (int v = 0; v < asked->job.variables; v++)
        if (records[v])
            CUATOM_TRY(find_range(call->workspace, &asked->job, v, cuatom_dense(records[v])));
    return CUATOM_SUCCESS;
}

static cuatom_status histogram(cuatom_call *call, int variables, const cuatom_view *x,
                               const cuatom_axis *axes, const cuatom_options *options,
                               const cuatom_view *counts, cuatom_wide *unrounded,
                               cuatom_extrema_record *ranges) {
    CUATOM_TRY(cuatom_add_options(
        call, options, 0, CUATOM_TAKES_SELECTION | CUATOM_TAKES_WEIGHTS | CUATOM_ACCUMULATE));
    if (variables < 1 || variables > CUATOM_MAX_VARIABLES)
        return cuatom_refuse("variables is %d, outside 1 to %d", variables, CUATOM_MAX_VARIABLES);
    CUATOM_TRY(cuatom_check_input(call->names.x, x, CUATOM_NUMBERS));
    request asked = {.unrounded = unrounded,
                     .ranges = ranges,
                     .exact = call->options.weights && (unrounded || call->ctx->exact),
                     .job = {.variables = variables,
                             .cells = 1,
                             .accumulate = call->options.flags & CUATOM_ACCUMULATE}};
    if (asked.exact)
        CUATOM_TRY(cuatom_check_limb_samples(call, x));
    CUATOM_TRY(read_axes(call, &asked, axes, cuatom_type_of(x), counts));
    if (ranges)
        return report_ranges(call, &asked, x);
    CUATOM_TRY(add_outputs(call, &asked, counts));
    CUATOM_TRY(add_inputs(call, &asked.job, x));
    CUATOM_TRY(cuatom_start(call));
    return run(call, &asked);
}

cuatom_status cuatom_histogram_as(cuatom_names names, cuatom_context *ctx, int variables,
                                  const cuatom_view *x, const cuatom_axis *axes,
                                  const cuatom_options *options, const cuatom_view *counts) {
    cuatom_call call;
    cuatom_begin(&call, ctx, names);
    return cuatom_end(&call, histogram(&call, variables, x, axes, options, counts, NULL, NULL));
}

cuatom_status cuatom_histogram(cuatom_context *ctx, int variables, const cuatom_view *x,
                               const cuatom_axis *axes, const cuatom_options *options,
                               const cuatom_view *counts) {
    return cuatom_histogram_as((cuatom_names){__func__, "x", "counts"}, ctx, variables, x, axes,
                               options, counts);
}

cuatom_status cuatom_histogram_unrounded(cuatom_context *ctx, int variables, const cuatom_view *x,
                                         const cuatom_axis *axes, const cuatom_options *options,
                                         cuatom_wide *cells) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){"cuatom_histogram", "x", "counts"});
    return cuatom_end(&call, histogram(&call, variables, x, axes, options, NULL, cells, NULL));
}

cuatom_status cuatom_histogram_ranges(cuatom_context *ctx, int variables, const cuatom_view *x,
                                      const cuatom_axis *axes, const cuatom_options *options,
                                      cuatom_extrema_record *ranges) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){.function = "cuatom_histogram", .x = "x"});
    return cuatom_end(&call, histogram(&call, variables, x, axes, options, NULL, NULL, ranges));
}
