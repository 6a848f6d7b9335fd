/* Bins particles with a radix sort over just the bits in use, lowest digit first. For each digit,
 * one kernel counts the tiles' keys, a scan turns the counts into starts, and another kernel moves
 * the keys there. The first pass also checks and numbers the keys, and the last one sizes the bins:
 * with CUB's sort each of those is another trip through memory. If the first pass finds the keys in
 * order, it finishes the work, and the others do nothing. */
#include <cuda_pipeline_primitives.h>

#include "cuatom_device.cuh"
#include "kernels/particles/ranks.cuh"
#include "kernels/plan/particles.hpp"
#include "kernels/plan/scan.hpp"
#include "kernels/source/source.cuh"

namespace cuatom {
namespace {

constexpr int STRIPS = ParticlePlan::STRIPS, KEYS = ParticlePlan::KEYS;

using StoredKeys = Stored<int32_t, NO_SELECTION>;

struct Pass {
    const int *particle; /* NULL while the particles are in their first order */
    int count;
    unsigned first_bin, first_particle, bins;
    unsigned shift, mask, digits;

    /* A block counts a chunk of consecutive tiles, so that few counts are left to scan. */
    unsigned tiles, chunks, tiles_per_chunk;
    unsigned *before_tile;  /* within its chunk, by tile and then digit */
    unsigned *before_chunk; /* by digit and then chunk; counts until they are scanned */

    int *sorted_particle;
    unsigned *sorted_bin; /* NULL in the last pass */
    int *permutation;
    int64_t *sizes; /* of the bins, if they are wanted */

    unsigned *in_order;            /* the first pass says so here */
    unsigned *finished, *disorder; /* counters for the blocks that count */

    /* Then the last block to count scans the counts, which saves a launch. */
    __host__ __device__ bool has_few_counts() const { return digits * chunks <= FEW_COUNTS; }
    /* Then counting the digits sizes the bins, with far fewer atomics. */
    __device__ bool digits_are_bins() const { return shift == 0 && !sorted_bin; }
    __device__ unsigned digit(unsigned bin) const { return bin >> shift & mask; }
};

/* A thread's share of a tile, as bins from 0. Keys out of range go to an extra bin at the end. */
struct Keys {
    unsigned bin[STRIPS][ITEMS];
    int64_t first; /* of the warp's */
    unsigned exist = 0;

    template <class Source>
    __device__ __forceinline__ Keys(const Source &source, const Pass &pass, unsigned tile)
        : first((int64_t(tile) * warps() + warp()) * STRIPS * STRIP) {
        each_item<STRIPS>([&](int s) {
            source.line(0).read_strip(first + s * STRIP, pass.count, [&](const auto &batch) {
                each_item([&](int k) { bin[s][k] = unsigned(batch.item[k]); });
                exist |= batch.exists << s * ITEMS;
            });
        });
#pragma unroll
        for (int k = 0; k < KEYS; k++)
            (*this)[k] = min((*this)[k] - pass.first_bin, pass.bins);
    }

    __device__ unsigned &operator[](int k) {
        return bin[k / ITEMS][k % ITEMS];
    }

    /* For a whole warp: whether a key is below the one before it. */
    template <class Source>
    __device__ __forceinline__ bool fall(const Source &source, const Pass &pass) {
        unsigned before = 0;
        if (first > 0 && first < pass.count)
            source.line(0).read_strip(first - 1, first, [&](const auto &batch) {
                before = min(unsigned(batch.item[0]) - pass.first_bin, pass.bins);
            });
        bool falls = false;
        each_item<KEYS>([&](int k) {
            const unsigned rotated = from_lane((*this)[k], lane() - 1);
            falls |= both(has(exist, k), (*this)[k] < (lane() == 0 ? before : rotated));
            before = rotated;
        });
        return __any_sync(ALL_LANES, falls);
    }
};

template <class Visit>
__device__ void for_digits(const Pass &pass, Visit visit) {
#pragma unroll 1
    for (unsigned digit = threadIdx.x; digit < pass.digits; digit += blockDim.x)
        visit(digit);
}

/* For a whole block: an exclusive scan in place. */
__device__ void turn_into_starts(unsigned *count, unsigned length) {
    __shared__ unsigned of_warp[TILE_WARPS];
    const unsigned share = (length + blockDim.x - 1) / blockDim.x;
    const unsigned begin = threadIdx.x * share, end = min(begin + share, length);
    unsigned own = 0;
    for (unsigned i = begin; i < end; i++)
        own += count[i];
    unsigned start = scan_lanes(own, [](unsigned a, unsigned b) { return a + b; }) - own;
    if (lane() == WARP - 1)
        of_warp[warp()] = start + own;
    __syncthreads();
    for (int w = 0; w < warp(); w++)
        start += of_warp[w];
    for (unsigned i = begin; i < end; i++) {
        const unsigned counted = count[i];
        count[i] = start;
        start += counted;
    }
}

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP, TILES_PER_MULTIPROCESSOR)
    count_digits(const __grid_constant__ Reading<Source, Pass> reading) {
    const Pass &pass = reading.task;
    unsigned *const count = dynamic_shared<unsigned>();
    for_digits(pass, [&](unsigned d) { count[d] = 0; });
    const unsigned begin = blockIdx.x * pass.tiles_per_chunk;
    const bool is_first = !pass.particle, is_needless = !is_first && *pass.in_order;
    const unsigned end = is_needless ? begin : min(begin + pass.tiles_per_chunk, pass.tiles);
    bool falls = !is_first;
    for (unsigned tile = begin; tile < end; tile++) {
        Keys keys(reading.source, pass, tile);
        falls = falls || keys.fall(reading.source, pass);
        for_digits(pass, [&](unsigned d) { pass.before_tile[tile * pass.digits + d] = count[d]; });
        __syncthreads();
#pragma unroll
        for (int k = 0; k < KEYS; k++)
            if (has(keys.exist, k))
                atomicAdd(count + pass.digit(keys[k]), 1U);
        __syncthreads();
    }
    for_digits(pass, [&](unsigned d) {
        pass.before_chunk[d * pass.chunks + blockIdx.x] = count[d];
        if (pass.sizes && pass.digits_are_bins() && d < pass.bins)
            atomic_add(pass.sizes + d, int64_t(count[d]));
    });
    if (__syncthreads_or(is_first && falls) && threadIdx.x == 0)
        atomicExch(pass.disorder, 1);
    if (!arrives_last(pass.finished, gridDim.x))
        return;
    if (is_first && threadIdx.x == 0)
        *pass.in_order = !atomicExch(pass.disorder, 0);
    if (pass.has_few_counts())
        turn_into_starts(pass.before_chunk, pass.digits * pass.chunks);
}

/* A tile in shared memory, gathered by digit so that each run is written together. */
struct Gathered {
    unsigned *offset = dynamic_shared<unsigned>(); /* for each digit, from here to the output */
    Ranks *ranks = dynamic_shared<Ranks>(ParticlePlan::FIXED_BYTES);
    unsigned *bin = reinterpret_cast<unsigned *>(ranks + warps());
    unsigned *particle = bin + blockDim.x * KEYS;
};

/* A bin's particles are neighbours in the last pass. Each stretch adds its end less its start. */
__device__ void size_bins(const Pass &pass, const unsigned *bin, unsigned count) {
    for (unsigned i = threadIdx.x + 1; i <= count; i += blockDim.x) {
        const unsigned ending = bin[i - 1], starting = i < count ? bin[i] : pass.bins;
        if (ending != starting && ending < pass.bins)
            atomic_add(pass.sizes + ending, int64_t(i));
        if (ending != starting && starting < pass.bins)
            atomic_add(pass.sizes + starting, -int64_t(i));
    }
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
    if (pass.sizes && !pass.digits_are_bins())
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
    for_digits(pass, [&](unsigned d) {
        tile.offset[d] = pass.before_chunk[d * pass.chunks + blockIdx.x / pass.tiles_per_chunk] +
                         pass.before_tile[blockIdx.x * pass.digits + d];
    });
    const int bits = 32 - __clz(int(pass.digits - 1));
    unsigned rank[KEYS];
#pragma unroll
    for (int k = 0; k < KEYS; k++)
        rank[k] = ranks.next(pass.digit(keys[k]), bits, has(keys.exist, k));
    __syncthreads();
    Ranks::lay_out(tile.ranks, pass.digits, &count,
                   [&](unsigned digit, unsigned start) { tile.offset[digit] -= start; });
    __syncthreads();

    const unsigned first = unsigned(keys.first) + lane();
#pragma unroll
    for (int k = 0; k < KEYS; k++) {
        forget_origin(keys[k]); /* or every digit is kept from above */
        const unsigned place = ranks.count[pass.digit(keys[k])] + rank[k];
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
        const unsigned bin = tile.bin[i], to = tile.offset[pass.digit(bin)] + i;
        pass.sorted_particle[to] = int(tile.particle[i]);
        if (pass.sorted_bin)
            pass.sorted_bin[to] = bin;
    }
    if (pass.sizes && !pass.sorted_bin && !pass.digits_are_bins())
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

class Sort {
  public:
    /* Takes all the scratch, and writes nothing. */
    cuatom_status prepare(Workspace &workspace, const cuatom_particles_job &job) {
        const int64_t count = job.key.along.count;
        if (count == 0)
            return CUATOM_SUCCESS;
        plan = plan_particles(workspace, count, job.bins);
        pass.count = int(count);
        pass.first_bin = pass.first_particle = job.fortran;
        pass.bins = unsigned(job.bins);
        pass.tiles = plan.tiles;
        pass.tiles_per_chunk = plan.tiles_per_chunk;
        pass.chunks = plan.chunks;
        CUATOM_TRY(scratch(workspace, plan.scratch_words(), lists));
        pass.before_tile = lists + plan.list_words;
        pass.before_chunk = pass.before_tile + int64_t(pass.tiles) * MOST_DIGITS;
        pass.in_order = pass.before_chunk + int64_t(pass.chunks) * MOST_DIGITS;
        pass.finished = workspace.control->counter;
        pass.disorder = pass.finished + 1;
        return read_keys_from(workspace, job.key);
    }

    cuatom_status run(Workspace &workspace, int *permutation, int64_t *sizes) {
        pass.permutation = permutation;
        pass.sizes = sizes;
        for (int left = plan.passes - 1; left >= 0; left--) {
            const unsigned bits = left > 0 ? (plan.low_bits - pass.shift) / left : DIGIT_BITS + 1;
            pass.mask = (1U << bits) - 1;
            pass.digits = std::min(pass.mask, pass.bins >> pass.shift) + 1;
            pass.sorted_particle = left % 2 ? reinterpret_cast<int *>(lists) : permutation;
            pass.sorted_bin = left > 0 ? lists + (2 - left % 2) * plan.list_length : nullptr;
            CUATOM_TRY(keys.use([&](const auto &source) { return run_pass(workspace, source); }));
            CUATOM_TRY(
                read_keys_from(workspace, vector_of(pass.sorted_bin, CUATOM_I32, pass.count)));
            pass.particle = pass.sorted_particle;
            pass.first_bin = 0;
            pass.shift += bits;
        }
        return CUATOM_SUCCESS;
    }

  private:
    ParticlePlan plan{};
    Pass pass{};
    AnySource<StoredKeys> keys;
    unsigned *lists = nullptr;

    cuatom_status read_keys_from(Workspace &workspace, const cuatom_operand &key) {
        const cuatom_field field{key, {}, {}, nullptr};
        return keys.prepare(workspace, Inputs(field));
    }

    template <class Source>
    cuatom_status run_pass(Workspace &workspace, const Source &source) const {
        constexpr int resident = TILES_PER_MULTIPROCESSOR;
        cuatom_scan_job starts = running_sum(pass.before_chunk, pass.before_chunk, CUATOM_I32,
                                             int64_t(pass.digits) * pass.chunks);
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

struct Bins {
    int64_t count, first_particle;
    int64_t *sizes, *offsets; /* the sizes may lie where the offsets after the first will */
};

__global__ void start_bins(const __grid_constant__ Bins bins) {
    stride_over(bins.count, [&](int64_t k) {
        bins.sizes[k] = 0;
        if (k == 0 && bins.offsets)
            *bins.offsets = bins.first_particle;
    });
}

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
    CUATOM_TRY(sort.prepare(workspace, *job));
    if (bins.sizes)
        CUATOM_TRY(launch<start_bins>(workspace, striding_grid(workspace, bins.count), bins));
    CUATOM_TRY(sort.run(workspace, job->permutation, bins.sizes));
    if (bins.offsets)
        CUATOM_TRY(find_offsets(workspace, bins));
    workspace.variant = "particles.radix";
    workspace.source = job->key.program ? Computed<int32_t>::NAME : StoredKeys::NAME;
    return CUATOM_SUCCESS;
}

} // namespace cuatom
