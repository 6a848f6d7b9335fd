/* Bins particles with a radix sort over just the bits in use, lowest digit first. For each digit,
 * one kernel counts the tiles' keys, a scan turns the counts into starts, and another kernel moves
 * the keys there. The first pass also checks and numbers the keys, and the last one sizes the bins:
 * with CUB's sort each of those is another trip through memory. If the first pass finds the keys in
 * order, it finishes the work, and the others do nothing. */
#include <cuda_pipeline_primitives.h>

#include "kernels/particles/pass.cuh"
#include "kernels/plan/scan.hpp"

namespace cuatom {
namespace {

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP, TILES_PER_MULTIPROCESSOR)
    count_digits(const __grid_constant__ Reading<Source, Pass> reading) {
    const Pass &pass = reading.task;
    unsigned *const count = dynamic_shared<unsigned>();
    for_values(pass.digit, [&](unsigned d) { count[d] = 0; });
    const unsigned begin = blockIdx.x * pass.tiles_per_chunk;
    const bool is_first = !pass.particle, is_needless = !is_first && *pass.in_order;
    const unsigned end = is_needless ? begin : min(begin + pass.tiles_per_chunk, pass.tiles);
    if (is_first && pass.starts_bins)
        pass.bins_out.start();
    bool falls = !is_first;
    for (unsigned tile = begin; tile < end; tile++) {
        Keys keys(reading.source, pass, tile);
        falls = falls || keys.fall(reading.source, pass);
        for_values(pass.digit,
                   [&](unsigned d) { pass.before_tile[tile * pass.digit.values + d] = count[d]; });
        __syncthreads();
#pragma unroll
        for (int k = 0; k < KEYS; k++)
            if (has(keys.exist, k))
                atomicAdd(count + pass.digit.of(keys[k]), 1U);
        __syncthreads();
    }
    for_values(pass.digit,
               [&](unsigned d) { pass.before_chunk[d * pass.chunks + blockIdx.x] = count[d]; });
    if (__syncthreads_or(is_first && falls) && threadIdx.x == 0)
        atomicExch(pass.disorder, 1);
    if (!arrives_last(pass.finished, gridDim.x))
        return;
    if (is_first && threadIdx.x == 0)
        *pass.in_order = !atomicExch(pass.disorder, 0);
    if (pass.has_few_counts())
        turn_into_starts(pass.before_chunk, pass.digit.values * pass.chunks);
}

__device__ void size_bins_by_starts(const Pass &pass) {
    for_values(pass.digit, [&](unsigned d) {
        if (d < pass.bins)
            pass.bins_out.sizes[d] =
                pass.before_chunk[(d + 1) * pass.chunks] - pass.before_chunk[d * pass.chunks];
    });
}

__device__ void leave_in_order(const Pass &pass, Keys &keys, unsigned *bin) {
    const unsigned first = blockIdx.x * blockDim.x * KEYS;
    each_item<KEYS>([&](int k) {
        const unsigned place = unsigned(keys.first) + lane() + k * WARP;
        bin[place - first] = keys[k];
        if (has(keys.exist, k))
            pass.permutation[place] = int(pass.first_particle + place);
    });
    __syncthreads();
    if (pass.bins_out.sizes && !pass.digits_are_bins())
        size_bins(pass, bin, min(blockDim.x * KEYS, pass.count - first));
}

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP, TILES_PER_MULTIPROCESSOR)
    place_keys(const __grid_constant__ Reading<Source, Pass> reading) {
    const Pass &pass = reading.task;
    __shared__ unsigned count;
    const bool in_order = *pass.in_order;
    if (pass.particle && in_order)
        return;
    if (blockIdx.x == 0 && pass.bins_out.sizes && pass.digits_are_bins())
        size_bins_by_starts(pass);
    const Gathered tile{};
    Ranks &ranks = tile.ranks[warp()];
    if (threadIdx.x == 0)
        count = 0;
    ranks.clear();
    Keys keys(reading.source, pass, blockIdx.x);
    if (in_order)
        return leave_in_order(pass, keys, tile.bin);
    if (pass.particle && keys.first + lane() * KEYS < pass.count)
        prefetch(pass.particle + keys.first + lane() * KEYS);
    for_values(pass.digit, [&](unsigned d) {
        tile.offset[d] = pass.before_chunk[d * pass.chunks + blockIdx.x / pass.tiles_per_chunk] +
                         pass.before_tile[blockIdx.x * pass.digit.values + d];
    });
    unsigned rank[KEYS];
    keys.rank(pass.digit, ranks, rank);
    __syncthreads();
    Ranks::lay_out(tile.ranks, pass.digit.values, &count,
                   [&](unsigned digit, unsigned start) { tile.offset[digit] -= start; });
    __syncthreads();

    const unsigned first = unsigned(keys.first) + lane();
#pragma unroll
    for (int k = 0; k < KEYS; k++) {
        forget_origin(keys[k]); /* or every digit is kept from above */
        const unsigned place = ranks.count[pass.digit.of(keys[k])] + rank[k];
        if (has(keys.exist, k)) {
            tile.bin[place] = keys[k];
            if (pass.particle)
                __pipeline_memcpy_async(tile.particle + place, pass.particle + first + k * WARP,
                                        sizeof(int));
            else
                tile.particle[place] = pass.first_particle + first + k * WARP;
        }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    const unsigned gathered = count;
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < gathered; i += blockDim.x) {
        const unsigned bin = tile.bin[i], to = tile.offset[pass.digit.of(bin)] + i;
        pass.sorted_particle[to] = int(tile.particle[i]);
        if (pass.sorted_bin)
            pass.sorted_bin[to] = bin;
    }
    if (pass.bins_out.sizes && !pass.sorted_bin && !pass.digits_are_bins())
        size_bins(pass, tile.bin, gathered);
}

cuatom_operand vector_of(void *data, int type, int64_t count) {
    const int64_t size = cuatom_type_size(type);
    return {
        static_cast<char *>(data), type, {1, count, {count}, {size}}, {1, 1, {1}, {size}}, nullptr};
}

cuatom_scan_job running_sum(void *x, void *out, int type, int64_t count) {
    cuatom_scan_job job;
    memset(&job, 0, sizeof job);
    job.op = CUATOM_OP_SUM;
    job.field.x = vector_of(x, type, count);
    job.out = vector_of(out, type, count);
    return job;
}

__global__ void start_bins(const __grid_constant__ Bins bins) {
    bins.start();
}

class Sort {
  public:
    /* Takes all the scratch, and writes nothing. */
    cuatom_status prepare(Workspace &workspace, const cuatom_particles_job &job, const Bins &bins) {
        const int64_t count = job.key.along.count;
        pass.bins_out = bins;
        if (count == 0)
            return CUATOM_SUCCESS;
        plan = plan_particles(workspace, count, job.bins);
        pass.count = int(count);
        pass.first_bin = pass.first_particle = job.fortran;
        pass.bins = unsigned(job.bins);
        pass.digit = plan.first_digit;
        pass.tiles = plan.tiles;
        pass.tiles_per_chunk = plan.tiles_per_chunk;
        pass.chunks = plan.chunks;
        pass.permutation = job.permutation;
        pass.starts_bins = bins.sizes && bins.count <= plan.most_bins_to_start();
        if (plan.tiles > 1) {
            CUATOM_TRY(scratch(workspace, plan.scratch_words(), lists));
            pass.before_tile = lists + plan.list_words;
            pass.before_chunk = pass.before_tile + int64_t(pass.tiles) * MOST_DIGITS;
            pass.in_order = pass.before_chunk + int64_t(pass.chunks) * MOST_DIGITS;
            pass.finished = workspace.control->counter;
            pass.disorder = pass.finished + 1;
        }
        return read_keys_from(workspace, job.key);
    }

    cuatom_status run(Workspace &workspace) {
        const Bins &bins = pass.bins_out;
        if (bins.sizes && !pass.starts_bins)
            CUATOM_TRY(launch<start_bins>(workspace, striding_grid(workspace, bins.count), bins));
        if (plan.tiles <= 1)
            return plan.tiles ? sort_one_tile(workspace, plan, keys, pass) : CUATOM_SUCCESS;
        for (;; pass.digit = pass.digit.next(pass.bins)) {
            const int later = pass.digit.later_passes;
            pass.sorted_particle = later % 2 ? reinterpret_cast<int *>(lists) : pass.permutation;
            pass.sorted_bin = later > 0 ? lists + (2 - later % 2) * plan.list_length : nullptr;
            CUATOM_TRY(keys.use([&](const auto &source) { return run_pass(workspace, source); }));
            if (later == 0)
                return CUATOM_SUCCESS;
            CUATOM_TRY(
                read_keys_from(workspace, vector_of(pass.sorted_bin, CUATOM_I32, pass.count)));
            pass.particle = pass.sorted_particle;
            pass.first_bin = 0;
        }
    }

  private:
    ParticlePlan plan{};
    Pass pass{};
    KeySource keys;
    unsigned *lists = nullptr;

    cuatom_status read_keys_from(Workspace &workspace, const cuatom_operand &key) {
        const cuatom_field field{key, {}, {}, nullptr};
        return keys.prepare(workspace, Inputs(field));
    }

    template <class Source>
    cuatom_status run_pass(Workspace &workspace, const Source &source) const {
        constexpr int resident = TILES_PER_MULTIPROCESSOR;
        cuatom_scan_job starts = running_sum(pass.before_chunk, pass.before_chunk, CUATOM_I32,
                                             int64_t(pass.digit.values) * pass.chunks);
        starts.exclusive = true;
        const int threads = plan.warps * WARP;
        CUATOM_TRY((launch_reader<count_digits<Source>, resident>(
            workspace, {pass.chunks, threads, ParticlePlan::FIXED_BYTES}, source, pass)));
        if (!pass.has_few_counts())
            CUATOM_TRY(scan(workspace, starts));
        return launch_reader<place_keys<Source>, resident>(
            workspace, {pass.tiles, threads, plan.shared_bytes()}, source, pass);
    }
};

/* In pieces, since a lack of scratch must not come after results are written. */
cuatom_status find_offsets(Workspace &workspace, const Bins &bins) {
    for (int64_t k = 0; k < bins.count; k += LONGEST_SCAN_WITHOUT_SCRATCH) {
        cuatom_scan_job job = running_sum(bins.sizes + k, bins.offsets + k + 1, CUATOM_I64,
                                          std::min(bins.count - k, LONGEST_SCAN_WITHOUT_SCRATCH));
        job.has_start = true;
        job.start_at = bins.offsets + k;
        job.start_type = CUATOM_I64;
        CUATOM_TRY(scan(workspace, job));
    }
    return CUATOM_SUCCESS;
}

} // namespace

cuatom_status bin_particles(cuatom_workspace *common, const cuatom_particles_job *job) {
    Workspace &workspace = gpu(common);
    const Bins bins{job->bins, job->fortran,
                    job->counts || !job->offsets ? job->counts : job->offsets + 1, job->offsets};
    Sort sort;
    CUATOM_TRY(sort.prepare(workspace, *job, bins));
    CUATOM_TRY(sort.run(workspace));
    if (bins.offsets)
        CUATOM_TRY(find_offsets(workspace, bins));
    workspace.variant = "particles.radix";
    workspace.source = job->key.program ? Computed<int32_t>::NAME : StoredKeys::NAME;
    return CUATOM_SUCCESS;
}

} // namespace cuatom
