/* What the scatters' kernels share. */
#ifndef CUATOM_KERNELS_TABLE_SCATTER_CUH
#define CUATOM_KERNELS_TABLE_SCATTER_CUH

#include "kernels/device/fault.cuh"
#include "kernels/plan/scatter.hpp"
#include "kernels/table/table.cuh"

namespace cuatom {

struct Slotting {
    int64_t count, slots;
    int first_slot;
    cuatom_fault *fault;
    TablePlan plan;

    static Slotting of(const Workspace &workspace, const cuatom_scatter_job &job) {
        return {job.field.x.along.count,
                job.slots,
                job.fortran,
                &workspace.faults[CUATOM_FAULT_SLOT],
                {}};
    }

    /* A strip's slots, counted from 0. */
    template <class Batch>
    __device__ void read(const Batch &batch, int64_t (&slot)[ITEMS]) const {
        batch.companion(0, slot);
        each_item([&](int k) { slot[k] = int64_t(uint64_t(slot[k]) - first_slot); });
    }

    __device__ bool in_range(int64_t slot) const { return uint64_t(slot) < uint64_t(slots); }

    /* Gives `fill` the strips, with convert(x) for each element, and reports a slot out of range.
     */
    template <class Source, class Fill, class Convert>
    __device__ __forceinline__ void offer(const Source &source, Fill fill, Convert convert) const {
        bool strayed = false;
        uint64_t stray = 0;
        fill([&](int64_t first, bool /*is_owned*/, unsigned *cell, auto *term) {
            source.line(0).read_strip(first, count, [&](const auto &batch) {
                int64_t slot[ITEMS];
                read(batch, slot);
                each_item([&](int k) {
                    if (has(batch.chosen, k) && !in_range(slot[k])) {
                        strayed = true;
                        stray = slot[k];
                    }
                    cell[k] = cell_in_plan(plan, slot[k], has(batch.chosen, k));
                    term[k] = convert(batch.item[k]);
                });
            });
        });
        raise_if(strayed, fault, int64_t(stray + first_slot));
    }

    TableWork work(const Gpu &gpu, CellKind kind, int limbs = 0) const {
        return {kind, slots, count, limbs, ITEMS, gpu.shared_per_block};
    }
};

/* Launches a kernel for the plan's cells. Its task has a Slotting. */
template <auto entry, class Source, class Task>
cuatom_status scatter_into(Workspace &workspace, const TablePlan &plan, const Source &source,
                           Task &task) {
    task.slotting.plan = plan;
    return launch_reader<entry, 1>(workspace, grid_for(plan, THREADS_FOR<Source>, plan.bytes),
                                   source, task);
}

cuatom_status scatter_best(Workspace &workspace, const cuatom_scatter_job &job);

} // namespace cuatom

#endif
