/* Lists the selected elements in one pass. A tile keeps only a bit for each
 * element while its offset arrives, and fetches the values afterwards. */
#include "kernels/scan/pack.cuh"

#include "kernels/scan/look_back.cuh"

namespace cuatom {
namespace {

using Count = Run<WrappingSum>;

struct Task {
    Lists lists;
    int64_t count;
    int slab;
    LookBack look_back;
};

/* `word` has this lane's choices, and so many elements are `listed` before the slab. */
template <class T, class Reader>
__device__ __forceinline__ void list_slab(const Reader &reader, const Task &task, int64_t first,
                                          unsigned word, int64_t listed) {
    const auto room = int(min(max(task.lists.room - listed, int64_t(0)), int64_t(INT32_MAX)));
    int count = 0;
#pragma unroll 1
    for (int from = 0; __any_sync(ALL_LANES, word != 0); from += STRIP, word >>= ITEMS) {
        unsigned chosen = word & ALL_ITEMS;
        int place[ITEMS];
        each_item([&](int k) {
            const unsigned lanes = __ballot_sync(ALL_LANES, has(chosen, k));
            place[k] = count + __popc(lanes & ((1U << lane()) - 1));
            count += __popc(lanes);
        });
        if (count > room)
            chosen &= where(place, [&](int each) { return each < room; });
        const auto append = [&](const List &list, auto entry) {
            char *const start = opaque(list.data + listed * list.stride);
            each_item([&](int k) {
                /* Or each address is worked out behind a branch of its own. */
                char *const to = opaque(start + unsigned(place[k]) * list.stride);
                if (has(chosen, k))
                    store(to, entry(k));
            });
        };
        const int64_t index = first + from + lane() + task.lists.first_index;
        if (task.lists.indices.type == CUATOM_I32)
            append(task.lists.indices, [=](int k) { return unsigned(index) + k * WARP; });
        else if (task.lists.indices.type)
            append(task.lists.indices, [=](int k) { return index + k * WARP; });
        if (task.lists.values.type) {
            T item[ITEMS] = {};
            reader.values(first + from, task.count, chosen, item);
            if (std::is_same<T, Bits>::value && cuatom_type_size(task.lists.values.type) < 8)
                append(task.lists.values, [&](int k) { return bit_cast<uint32_t>(item[k]); });
            else
                append(task.lists.values, [&](int k) { return item[k]; });
        }
    }
}

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP, TILES_PER_MULTIPROCESSOR)
    pack_tiles(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const auto reader = reading.source.line(0);
    const unsigned tile = task.look_back.take_tile();
    const int64_t first = (int64_t(tile) * warps() + warp()) * task.slab;
    const unsigned word = first < task.count ? reader.choices(first, task.slab, task.count) : 0;
    const unsigned count =
        fold_lanes(unsigned(__popc(word)), WARP, [](unsigned a, unsigned b) { return a + b; });
    const auto before = int64_t(task.look_back.before_warp(tile, Count{count, 0}).value);
    if (task.lists.values.type || task.lists.indices.type)
        list_slab<typename Source::Element>(reader, task, first, word, before);
    if (tile == task.look_back.tiles - 1 && threadIdx.x == blockDim.x - 1)
        *task.lists.total = before + count;
    task.lists.finish();
}

} // namespace

cuatom_status pack(cuatom_workspace *common, const cuatom_pack_job *job) {
    Workspace &workspace = gpu(common);
    if (choose_way(PACK_VARIANTS, workspace, *job) == PackWay::bundles)
        return pack_bundles(workspace, *job);
    const PackTiling tiling = tile_pack(workspace, job->count);
    Task task{Lists::of(workspace, *job), job->count, tiling.slab, LookBack()};
    CUATOM_TRY(task.look_back.open<WrappingSum>(workspace, tiling.tiles));
    return with_pack_source(workspace, *job, [&](const auto &source) {
        return launch_reader<pack_tiles<std::decay_t<decltype(source)>>, TILES_PER_MULTIPROCESSOR>(
            workspace, {tiling.tiles, tiling.warps * WARP}, source, task);
    });
}

} // namespace cuatom
