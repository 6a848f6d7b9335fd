/* What the histograms' kernels share. */
#ifndef CUATOM_KERNELS_TABLE_HISTOGRAM_CUH
#define CUATOM_KERNELS_TABLE_HISTOGRAM_CUH

#include "kernels/device/flag.cuh"
#include "kernels/plan/histogram.hpp"
#include "kernels/table/table.cuh"

namespace cuatom {

struct HistogramTask {
    int64_t count, cells;
    int variables;
    AxisPlan axis[CUATOM_MAX_VARIABLES];
    void *counts;
    bool has_narrow_counts; /* of 32 bits */
    Flag bad_edges;
    cuatom_fault *fault;
    TablePlan plan;
    cuatom_limb_table exact;
    Control *control;
};

/* Fits, writes and checks the edges, and clears the counts unless they accumulate. */
cuatom_status start_histogram(Workspace &workspace, const cuatom_histogram_job &job,
                              HistogramTask &task);

/* For the variants that counts_plainly admits. */
cuatom_status count_plainly(Workspace &workspace, const cuatom_histogram_job &job, HistogramWay way,
                            HistogramTask &task);

/* Launches a kernel whose cells are of that kind, as often as the table needs. */
template <auto entry, class Source>
cuatom_status fill_counts(Workspace &workspace, CellKind kind, const Source &source,
                          HistogramTask &task) {
    if (task.count == 0)
        return CUATOM_SUCCESS;
    const int shared = workspace.shared_per_block;
    const int room = lay_out_guides(workspace, task.axis, task.variables, shared);
    const TableWork work{kind, task.cells, task.count, task.exact.most_limbs, Source::BATCH, room};
    return for_launches(workspace, work, [&](const TablePlan &plan) {
        /* The guides move down to the table's end, since shared memory takes from the L1 cache. */
        HistogramTask planned = task;
        const int unused = (room - plan.bytes) / 8 * 8;
        planned.plan = plan;
        for (AxisPlan &axis : planned.axis) {
            axis.guide_at -= unused;
            axis.edges_at -= unused;
        }
        return launch_reader<entry, 1>(
            workspace, grid_for(plan, THREADS_FOR<Source>, shared - unused), source, planned);
    });
}

} // namespace cuatom

#endif
