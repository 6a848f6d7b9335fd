/* What the kernels that bin particles share. */
#ifndef CUATOM_KERNELS_PARTICLES_PASS_CUH
#define CUATOM_KERNELS_PARTICLES_PASS_CUH

#include "cuatom_device.cuh"
#include "kernels/particles/ranks.cuh"
#include "kernels/source/source.cuh"

namespace cuatom {

constexpr int STRIPS = ParticlePlan::STRIPS, KEYS = ParticlePlan::KEYS;

using StoredKeys = Stored<int32_t, NO_SELECTION>;
using KeySource = AnySource<StoredKeys>;

struct Bins {
    int64_t count, first_particle;
    int64_t *sizes, *offsets; /* either may be NULL; the sizes may lie where later offsets will */

    /* For a whole grid. */
    __device__ void start() const {
        stride_over(count, [&](int64_t k) { sizes[k] = 0; });
        if (offsets && blockIdx.x == 0 && threadIdx.x == 0)
            *offsets = first_particle;
    }
};

struct Pass {
    const int *particle; /* NULL while the particles are in their first order */
    int count;
    unsigned first_bin, first_particle, bins;
    Digit digit;

    /* A block counts a chunk of consecutive tiles, so that few counts are left to scan. */
    unsigned tiles, chunks, tiles_per_chunk;
    unsigned *before_tile;  /* within its chunk, by tile and then digit */
    unsigned *before_chunk; /* by digit and then chunk; counts until they are scanned */

    int *sorted_particle;
    unsigned *sorted_bin; /* NULL in the last pass */
    int *permutation;
    Bins bins_out;
    bool starts_bins; /* the first kernel does, if they are few beside the keys */

    unsigned *in_order;            /* the first pass says so here */
    unsigned *finished, *disorder; /* counters for the blocks that count */

    /* Then the last block to count scans the counts, which saves a launch. */
    __host__ __device__ bool has_few_counts() const { return digit.values * chunks <= FEW_COUNTS; }
    /* Then counting the digits sizes the bins, with far fewer atomics. */
    __device__ bool digits_are_bins() const { return digit.shift == 0 && digit.later_passes == 0; }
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

    /* For a whole warp: the number of its earlier keys that have each key's digit. Each width of
     * digit has code of its own, since a bit costs a vote for every key. */
    template <int bits = 5>
    __device__ __forceinline__ void rank(const Digit &digit, Ranks &ranks,
                                         unsigned (&earlier)[KEYS]) {
        if constexpr (bits <= DIGIT_BITS)
            if (digit.values > 1U << bits)
                return rank<bits + 1>(digit, ranks, earlier);
        each_item<KEYS>(
            [&](int k) { earlier[k] = ranks.next<bits>(digit.of((*this)[k]), has(exist, k)); });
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
__device__ void for_values(const Digit &digit, Visit visit) {
#pragma unroll 1
    for (unsigned value = threadIdx.x; value < digit.values; value += blockDim.x)
        visit(value);
}

/* For a whole block: an exclusive scan in place. */
__device__ inline void turn_into_starts(unsigned *count, unsigned length) {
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

/* A tile in shared memory, gathered by digit so that each run is written together. */
struct Gathered {
    unsigned *offset = dynamic_shared<unsigned>(); /* for each digit, from here to the output */
    Ranks *ranks = dynamic_shared<Ranks>(ParticlePlan::FIXED_BYTES);
    unsigned *bin = reinterpret_cast<unsigned *>(ranks + warps());
    unsigned *particle = bin + blockDim.x * KEYS;
};

/* A bin's particles are neighbours in the last pass. Each stretch adds its end less its start. */
__device__ inline void size_bins(const Pass &pass, const unsigned *bin, unsigned count) {
    for (unsigned i = threadIdx.x + 1; i <= count; i += blockDim.x) {
        const unsigned ending = bin[i - 1], starting = i < count ? bin[i] : pass.bins;
        if (ending != starting && ending < pass.bins)
            atomic_add(pass.bins_out.sizes + ending, int64_t(i));
        if (ending != starting && starting < pass.bins)
            atomic_add(pass.bins_out.sizes + starting, -int64_t(i));
    }
}

cuatom_status sort_one_tile(Workspace &workspace, const ParticlePlan &plan, const KeySource &keys,
                            const Pass &pass);

} // namespace cuatom

#endif
