/* Binning particles is a bincount, a scan of the counts and a stable sort. */
#include <inttypes.h>

#include "axis.h"
#include "call.h"

static cuatom_status check_list(const char *name, const cuatom_view *list, cuatom_type type,
                                const char *model_name, int64_t length) {
    const cuatom_view model = cuatom_view_vector(NULL, type, length);
    return cuatom_check_like(name, list, CUATOM_BIT(type), model_name, &model, CUATOM_ALL_DIMS);
}

static cuatom_status count_keys(cuatom_workspace *workspace, const cuatom_group_job *group,
                                int64_t *counts) {
    cuatom_histogram_job job = {.field.x = group->key, .variables = 1, .cells = group->bins};
    job.counts = counts;
    job.axis[0].bins = (cuatom_bins){.lookup = CUATOM_LOOKUP_INTEGER,
                                     .bins = group->bins,
                                     .integer = cuatom_key_bins_of(group->fortran, group->bins)};
    return workspace->backend->histogram(workspace, &job);
}

static cuatom_status find_offsets(cuatom_workspace *workspace, const cuatom_group_job *group,
                                  const int64_t *counts, int64_t *offsets) {
    const cuatom_view from = cuatom_view_vector(counts, CUATOM_I64, group->bins);
    const cuatom_view to = cuatom_view_vector(offsets, CUATOM_I64, group->bins);
    cuatom_scan_job job = {.op = CUATOM_OP_SUM,
                           .exclusive = true,
                           .has_start = true,
                           .start.integer = group->fortran,
                           .start_type = CUATOM_I64,
                           .total = offsets + group->bins,
                           .total_type = CUATOM_I64};
    cuatom_make_operand(&job.field.x, &from, CUATOM_ALL_DIMS);
    cuatom_make_operand(&job.out, &to, CUATOM_ALL_DIMS);
    return workspace->backend->scan(workspace, &job);
}

static cuatom_status run(cuatom_workspace *workspace, cuatom_group_job *job, int64_t *counts,
                         int64_t *offsets) {
    if (!offsets)
        offsets = cuatom_scratch(workspace, (job->bins + 1) * (int64_t)sizeof *offsets);
    if (!offsets)
        return CUATOM_ERROR_MEMORY;
    if (!counts)
        counts = offsets;
    job->offsets = offsets;
    CUATOM_TRY(count_keys(workspace, job, counts));
    CUATOM_TRY(find_offsets(workspace, job, counts, offsets));
    return workspace->backend->group(workspace, job);
}

static cuatom_status bin_particles(cuatom_call *call, const cuatom_view *key, int64_t bins,
                                   const cuatom_options *options, const cuatom_view *counts,
                                   const cuatom_view *offsets, const cuatom_view *permutation) {
    CUATOM_TRY(cuatom_add_options(call, options, 0, CUATOM_FORTRAN));
    CUATOM_TRY(cuatom_check_view("key", key, CUATOM_BIT(CUATOM_I32)));
    CUATOM_TRY(cuatom_check_bin_count(bins));
    if (bins > INT32_MAX)
        return cuatom_refuse("bins is %" PRId64 ", more than I32 keys can number", bins);
    if (cuatom_count(key) > INT32_MAX)
        return cuatom_refuse("key has %" PRId64 " elements, more than a permutation can number",
                             cuatom_count(key));
    if (counts)
        CUATOM_TRY(check_list("counts", counts, CUATOM_I64, "bins", bins));
    if (offsets)
        CUATOM_TRY(check_list("offsets", offsets, CUATOM_I64, "bins + 1", bins + 1));
    CUATOM_TRY(check_list("permutation", permutation, CUATOM_I32, "key", cuatom_count(key)));

    cuatom_group_job job = {.bins = bins, .fortran = call->fortran};
    const cuatom_output *sizes = NULL, *starts = NULL, *order = NULL;
    CUATOM_TRY(cuatom_add_output(call, "counts", counts, CUATOM_WRITTEN, &sizes));
    CUATOM_TRY(cuatom_add_output(call, "offsets", offsets, CUATOM_WRITTEN, &starts));
    CUATOM_TRY(cuatom_add_output(call, "permutation", permutation, CUATOM_WRITTEN | CUATOM_BESIDE,
                                 &order));
    CUATOM_TRY(cuatom_add_input(call, "key", key, CUATOM_ALL_DIMS, &job.key));
    CUATOM_TRY(cuatom_start(call));
    job.permutation = cuatom_dense(order);
    return run(call->workspace, &job, cuatom_dense(sizes), cuatom_dense(starts));
}

cuatom_status cuatom_bin_particles(cuatom_context *ctx, const cuatom_view *key, int64_t bins,
                                   const cuatom_options *options, const cuatom_view *counts,
                                   const cuatom_view *offsets, const cuatom_view *permutation) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){__func__, "key", "counts"});
    return cuatom_end(&call,
                      bin_particles(&call, key, bins, options, counts, offsets, permutation));
}
