/* Copies elements between layouts, and stores expressions. */
#include "kernels/device/bundle.cuh"
#include "kernels/plan/copy.hpp"
#include "kernels/source/source.cuh"

namespace cuatom {
namespace {

struct Task {
    Array to;
    int64_t count;
};

template <class Held, class Batch>
__device__ void store_strip(const Array &to, int64_t first, const Batch &batch) {
    for_chosen<Held>(to.strip(first, batch.exists), batch.exists,
                     [&](int k, Held *element) { *element = Held(batch.item[k]); });
}

template <class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    copy_strips(const __grid_constant__ Reading<Source, Task> reading) {
    using T = typename Source::Element;
    const Array &to = reading.task.to;
    const int64_t count = reading.task.count;
    const int64_t first = (int64_t(blockIdx.x) * warps() + warp()) * STRIP;
    if (first >= count)
        return;
    const int size = Source::COMPUTES ? cuatom_type_size(to.type) : int(sizeof(T));
    reading.source.line(0).read_strip(first, count, [&](const auto &batch) {
        if (size == sizeof(T))
            store_strip<T>(to, first, batch);
        else if (size == sizeof(uint32_t))
            store_strip<uint32_t>(to, first, batch);
        else
            store_strip<uint8_t>(to, first, batch);
    });
}

struct BundleTask {
    Bundles plan;
    Array to;
    int from_side, to_side;
};

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP, TILES_PER_MULTIPROCESSOR)
    copy_bundle(const __grid_constant__ Reading<Source, BundleTask> reading) {
    const BundleTask &task = reading.task;
    const Bundle<typename Source::Element> bundle(task.plan, blockIdx.x);
    bundle.load(
        reading.source, task.from_side, [](const auto &batch, int k) { return batch.item[k]; },
        [](const auto & /*batch*/) { return 0U; });
    bundle.store(task.to, task.to_side);
}

template <class Held>
cuatom_status copy_by_bundles(Workspace &workspace, const CopyJob &job) {
    using Source = Stored<Held, NO_SELECTION>;
    const Bundles plan(workspace, job.leader(), bundled_length(job.leader()), sizeof(Held), false,
                       true);
    const BundleTask task{plan, Array::of(job.to), plan.side_for(job.from.x),
                          plan.side_for(job.to)};
    return with_this_source<Source>(workspace, Inputs(job.from), [&](const Source &source) {
        return launch_reader<copy_bundle<Source>, TILES_PER_MULTIPROCESSOR>(
            workspace, {plan.tiles(), plan.threads, plan.shared_bytes()}, source, task);
    });
}

template <class Held>
cuatom_status copy_by_strips(Workspace &workspace, const CopyJob &job) {
    const Task task{Array::of(job.to), job.to.along.count};
    const Grid grid{divide_up(task.count, int64_t(BLOCK_THREADS) * ITEMS), BLOCK_THREADS};
    return with_source<Stored<Held, NO_SELECTION>, Computed<Bits>>(
        workspace, Inputs(job.from), [&](const auto &source) {
            return launch_reader<copy_strips<std::decay_t<decltype(source)>>>(workspace, grid,
                                                                              source, task);
        });
}

} // namespace

cuatom_status rearrange(cuatom_workspace *common, const cuatom_operand *to,
                        const cuatom_operand *from) {
    Workspace &workspace = gpu(common);
    const CopyJob job{*to, {*from, {}, {}, nullptr}};
    const int size = cuatom_type_size(to->type);
    if (to->along.count == 0)
        return CUATOM_SUCCESS;
    if (choose_way(COPY_VARIANTS, workspace, job) == CopyWay::bundles)
        return size == 8 ? copy_by_bundles<uint64_t>(workspace, job)
                         : copy_by_bundles<uint32_t>(workspace, job);
    return size == 8   ? copy_by_strips<uint64_t>(workspace, job)
           : size == 4 ? copy_by_strips<uint32_t>(workspace, job)
                       : copy_by_strips<uint8_t>(workspace, job);
}

} // namespace cuatom
