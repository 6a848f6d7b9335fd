/* Packs an array whose elements are out of order in memory, by cutting it into lines that
 * interleave. */
#include "kernels/scan/chains.cuh"
#include "kernels/scan/pack.cuh"

namespace cuatom {
namespace {

struct Task {
    Chains<WrappingSum> chains;
    int side;
    bool only_counts;
    Lists lists;
};

/* A warp lists its rows one after another. They are consecutive in element order, and each lane
 * knows its own row's `first` place and the number of elements `listed` before it. */
template <class Slot>
__device__ void list_rows(const Lists &lists, const Slot *own_row, uint64_t chosen, int64_t first,
                          int64_t listed) {
    const int64_t warp_listed = from_lane(listed, 0), warp_first = from_lane(first, 0);
    const auto room = int(min(max(lists.room - warp_listed, int64_t(0)), int64_t(INT32_MAX)));
    const auto own_slot = int(own_row - dynamic_shared<Slot>());
#pragma unroll 2
    for (int row = 0; row < WARP; row++) {
        const uint64_t bits = from_lane(chosen, row);
        const int slot = from_lane(own_slot, row),
                  before = from_lane(int(listed - warp_listed), row);
        const int place = from_lane(int(first - warp_first), row);
#pragma unroll
        for (int k = lane(); k - lane() < Bundle<Slot>::ROW; k += WARP) {
            const int rank = before + __popcll(bits & ((uint64_t(1) << k) - 1));
            if (!(bits >> k & 1) || rank >= room)
                continue;
            if (lists.values.type)
                lists.values.put(warp_listed + rank, dynamic_shared<Slot>()[slot + k]);
            if (lists.indices.type)
                lists.indices.put(warp_listed + rank, warp_first + place + k + lists.first_index);
        }
    }
}

template <class Source>
__global__ void __launch_bounds__(with_registers(TILE_WARPS, Source::COMPUTES) * WARP,
                                  TILES_PER_MULTIPROCESSOR)
    pack_bundle(const __grid_constant__ Reading<Source, Task> reading) {
    using Slot = Word<typename Source::Element>;
    using B = Bundle<Slot>;
    const Task &task = reading.task;
    const Bundles &plan = task.chains.plan;
    const B bundle(plan, task.chains.take_tile());
    bundle.load(
        reading.source, task.side,
        [](const auto &batch, int k) { return bit_cast<Slot>(batch.item[k]); },
        [](const auto &batch) { return batch.chosen; });

    const typename B::Seat own = bundle.seat();
    const uint64_t chosen = B::own_marks(), count = __popcll(chosen);
    const auto listed = int64_t(task.chains.before_row(own.line, bundle.step(), {count, 0}).value);
    if (task.only_counts)
        return;
    list_rows(task.lists, own.row(), chosen, own.first + own.member * B::ROW, listed);
    if (own.left() > 0 && own.left() <= B::ROW && own.first + own.count == plan.lines * plan.length)
        *task.lists.total = listed + int64_t(count);
    task.lists.finish();
}

template <class Source>
cuatom_status launch_pack(Workspace &workspace, const Source &source, const Task &task) {
    return launch_reader<pack_bundle<Source>, TILES_PER_MULTIPROCESSOR>(
        workspace, task.chains.grid(), source, task);
}

template <class Source>
cuatom_status pack_with(Workspace &workspace, const cuatom_pack_job &job, const Source &source) {
    const cuatom_operand &leader = leader_of(job);
    Task task{};
    task.chains.plan = Bundles(workspace, leader, bundled_length(leader),
                               sizeof(typename Source::Element), Source::COMPUTES, true);
    task.side = task.chains.plan.side_for(leader);
    task.lists = Lists::of(workspace, job);
    CUATOM_TRY(task.chains.open(workspace, true, false, [&] {
        Source counted = source;
        counted.leave_out_values();
        Task counting = task;
        counting.only_counts = true;
        return launch_pack(workspace, counted, counting);
    }));
    return launch_pack(workspace, source, task);
}

} // namespace

cuatom_status pack_bundles(Workspace &workspace, const cuatom_pack_job &job) {
    return with_pack_source(workspace, job,
                            [&](const auto &source) { return pack_with(workspace, job, source); });
}

} // namespace cuatom
