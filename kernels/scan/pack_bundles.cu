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

/* A warp lists its rows one after another, which are consecutive in element order. Each lane has
 * moved `count` entries to the start of its own, and so many are `listed` before them. */
template <class Slot>
__device__ void list_rows(const List &list, int64_t room, const Slot *own_row, int count,
                          int64_t listed, uint64_t added) {
    const int64_t warp_listed = from_lane(listed, 0);
    const auto own_slot = int(own_row - dynamic_shared<Slot>());
    const int fitting = int(min(int64_t(count), max(room - listed, int64_t(0))));
    const unsigned own = unsigned(listed - warp_listed) << 8 | fitting;
    const List rest{list.data + warp_listed * list.stride, list.stride, list.type};
    __syncwarp();
#pragma unroll 4
    for (int row = 0; row < WARP; row++) {
        const unsigned both_numbers = from_lane(own, row), entries = both_numbers & 0xff;
        const Slot *const entry = dynamic_shared<Slot>() + from_lane(own_slot, row);
#pragma unroll
        for (unsigned from = 0; from < Bundle<Slot>::ROW; from += WARP)
            if (const unsigned k = from + lane(); k < entries)
                rest.put((both_numbers >> 8) + k, added + entry[k]);
    }
    __syncwarp();
}

/* `first` is the place of the thread's row. */
template <class Slot>
__device__ void list_chosen(const Lists &lists, Slot *row, uint64_t chosen, int64_t first,
                            int64_t listed) {
    const int64_t warp_first = from_lane(first, 0);
#pragma unroll
    for (int round = 0; round < 2; round++) {
        const bool has_values = round == 0;
        const List &list = has_values ? lists.values : lists.indices;
        if (!list.type)
            continue;
        Slot *next = row;
        each_item<Bundle<Slot>::ROW>([&](int k) {
            if (chosen >> k & 1)
                *next++ = has_values ? row[k] : Slot(first - warp_first + k);
        });
        list_rows(list, lists.room, row, __popcll(chosen), listed,
                  has_values ? 0 : warp_first + lists.first_index);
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
    list_chosen(task.lists, own.row(), chosen, own.first + own.member * B::ROW, listed);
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
    CUATOM_TRY(task.chains.open(workspace, false, [&] {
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
