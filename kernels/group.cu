/* The stable permutation that groups keys: CUB's radix sort over just the bits in use. */
#include <cub/device/device_radix_sort.cuh>

#include "launch.cuh"
#include "walk.cuh"

namespace cuatom {
namespace {

struct Task {
    Array key;
    int count, first; /* the number of the first bin, and of the first particle */
    unsigned bins;
    unsigned *bin;
    int *particle;
};

/* Keys out of range go to an extra bin at the end. */
__global__ void number_particles(const __grid_constant__ Task task) {
    stride_over(task.count, [&](int64_t i) {
        const auto key =
            *reinterpret_cast<const unsigned *>(task.key.data + task.key.walk.offset(i));
        task.bin[i] = min(key - task.first, task.bins);
        task.particle[i] = int(i) + task.first;
    });
}

} // namespace

cuatom_status group(cuatom_workspace *common, const cuatom_group_job *job) {
    Workspace &workspace = gpu(common);
    const auto count = int(job->key.along.count);
    if (count == 0)
        return CUATOM_SUCCESS;
    const int bits = 64 - __builtin_clzll(job->bins);
    cub::DoubleBuffer<unsigned> bin;
    cub::DoubleBuffer<int> particle(job->permutation, nullptr);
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
    particle = {job->permutation, reinterpret_cast<int *>(words + 2 * padded)};
    temporary = reinterpret_cast<char *>(words + 3 * padded);

    const Task task{Array::of(job->key), count,         job->fortran,
                    unsigned(job->bins), bin.Current(), particle.Current()};
    CUATOM_TRY(launch(workspace, number_particles, striding_grid(workspace, count), task));
    CUATOM_TRY(sort());
    if (particle.Current() == job->permutation)
        return CUATOM_SUCCESS;
    return transfer(common, job->permutation, particle.Current(), count * sizeof(int));
}

} // namespace cuatom
