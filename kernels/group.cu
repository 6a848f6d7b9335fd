/* Groups keys with CUB's radix sort over just the bits in use, then finds where each bin starts. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/thread/thread_search.cuh>

#include "launch.cuh"
#include "walk.cuh"

namespace cuatom {
namespace {

struct Task {
    Array key;
    int count, first; /* the number of the first bin, and of the first particle */
    unsigned bins;
    unsigned *bin;
    int *particle, *permutation;
    int64_t *counts, *offsets;
};

__device__ int64_t warp_in_grid() {
    return int64_t(blockIdx.x) * warps() + warp();
}

Grid grid_of_warps(int64_t items, int per_warp) {
    return {divide_up(items, int64_t(per_warp) * (BLOCK_THREADS / WARP)), BLOCK_THREADS};
}

/* Keys out of range go to an extra bin at the end. */
__global__ void number_particles(const __grid_constant__ Task task) {
    const int64_t first = warp_in_grid() * STRIP;
    const unsigned exists = present(task.count - first - lane(), WARP);
    unsigned key[ITEMS];
    load<unsigned>(task.key.strip(first, exists), key);
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        if (const int64_t i = first + k * WARP + lane(); has(exists, k)) {
            task.bin[i] = min(key[k] - task.first, task.bins);
            task.particle[i] = int(i) + task.first;
        }
    }
}

__global__ void copy_particles(const __grid_constant__ Task task) {
    stride_over(task.count, [&](int64_t i) { task.permutation[i] = task.particle[i]; });
}

/* The last lane only tells its neighbour where that one's bin ends. */
__global__ void find_bins(const __grid_constant__ Task task) {
    const int64_t k = warp_in_grid() * (WARP - 1) + lane();
    const int64_t start = cub::LowerBound(task.bin, int64_t(task.count), k);
    const int64_t end = from_lane(start, lane() + 1);
    if (lane() == WARP - 1)
        return;
    if (task.offsets && k <= task.bins)
        task.offsets[k] = start + task.first;
    if (task.counts && k < task.bins)
        task.counts[k] = end - start;
}

cuatom_status sort_particles(Workspace &workspace, Task &task) {
    int *const permutation = task.permutation;
    constexpr int bits_per_pass = 8;
    const int count = task.count, bits = 32 - __builtin_clz(task.bins);
    cub::DoubleBuffer<unsigned> bin;
    cub::DoubleBuffer<int> particle(permutation, nullptr);
    char *temporary = nullptr;
    size_t bytes = 0;
    const auto sort = [&] {
        return check(cub::DeviceRadixSort::SortPairs(temporary, bytes, bin, particle, count, 0,
                                                     bits, workspace.stream),
                     "sorting the keys");
    };
    CUATOM_TRY(sort()); /* only sizes the temporary */
    const int64_t padded = divide_up(count, CUATOM_SCRATCH_ALIGNMENT) * CUATOM_SCRATCH_ALIGNMENT;
    unsigned *words = nullptr;
    CUATOM_TRY(scratch(workspace, 3 * padded + divide_up(int64_t(bytes), sizeof *words), words));
    bin = {words, words + padded};
    particle = {permutation, reinterpret_cast<int *>(words + 2 * padded)};
    temporary = reinterpret_cast<char *>(words + 3 * padded);
    /* Each pass changes buffers. A wrong guess of their number costs only the copy below. */
    particle.selector = int(divide_up(bits, bits_per_pass) % 2);

    task.bin = bin.Current();
    task.particle = particle.Current();
    CUATOM_TRY(launch(workspace, number_particles, grid_of_warps(count, STRIP), task));
    CUATOM_TRY(sort());
    task.bin = bin.Current();
    task.particle = particle.Current();
    if (task.particle == permutation)
        return CUATOM_SUCCESS;
    return launch(workspace, copy_particles, striding_grid(workspace, count), task);
}

} // namespace

cuatom_status group(cuatom_workspace *common, const cuatom_group_job *job) {
    Workspace &workspace = gpu(common);
    Task task{Array::of(job->key),
              int(job->key.along.count),
              job->fortran,
              unsigned(job->bins),
              nullptr,
              nullptr,
              job->permutation,
              job->counts,
              job->offsets};
    if (task.count > 0)
        CUATOM_TRY(sort_particles(workspace, task));
    if (!job->counts && !job->offsets)
        return CUATOM_SUCCESS;
    return launch(workspace, find_bins, grid_of_warps(job->bins + 1, WARP - 1), task);
}

} // namespace cuatom
