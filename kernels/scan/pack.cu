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

/* `rank` is the number of the slab's selected elements before this lane's word. */
template <class T, class Reader>
__device__ __forceinline__ void list_slab(const Reader &reader, const Task &task, int64_t first,
                                          unsigned word, int rank, int64_t listed) {
    const int room =
        int(max(min(task.lists.room - listed, int64_t(PackTiling::LONGEST_SLAB)), int64_t(0)));
#pragma unroll 1
    for (int from = 0; from < task.slab && first + from < task.count; from += STRIP) {
        unsigned chosen = 0;
        int place[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            const unsigned bits = from_lane(word, from / WARP + k);
            place[k] = from_lane(rank, from / WARP + k) + __popc(bits & ((1U << lane()) - 1));
            if ((bits & 1U << lane()) && place[k] < room)
                chosen |= 1U << k;
        }
        const auto append = [&](const List &list, auto entry) {
            char *const start = list.data + listed * list.stride;
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                if (has(chosen, k))
                    store(start + unsigned(place[k]) * list.stride, entry(k));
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
    const Count up_to = scan_lanes(Count{uint64_t(__popc(word)), 0}, Count::join);
    const auto before = int64_t(task.look_back.before_warp(tile, up_to).value);
    if (task.lists.values.type || task.lists.indices.type)
        list_slab<typename Source::Element>(reader, task, first, word,
                                            int(up_to.value) - __popc(word), before);
    if (tile == task.look_back.tiles - 1 && threadIdx.x == blockDim.x - 1)
        *task.lists.total = before + int64_t(up_to.value);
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
