/* Plans the radix sort that bins particles. */
#ifndef CUATOM_KERNELS_PLAN_PARTICLES_HPP
#define CUATOM_KERNELS_PLAN_PARTICLES_HPP

#include "kernels/plan/gpu.hpp"

namespace cuatom {

/* The last pass may have one more digit, for the keys out of range. */
constexpr int DIGIT_BITS = 8, MOST_DIGITS = (1 << DIGIT_BITS) + WARP;
constexpr unsigned FEW_COUNTS = 8192;

struct ParticlePlan {
    /* The larger a tile, the longer the runs that it writes. */
    static constexpr int STRIPS = 2, KEYS = STRIPS * ITEMS; /* to a thread */

    /* Shared memory has an offset for each digit; a warp adds its ranks, bins and particles. */
    static constexpr int FIXED_BYTES = MOST_DIGITS * sizeof(unsigned);
    static constexpr int BYTES_PER_WARP =
        MOST_DIGITS * sizeof(uint16_t) + sizeof(unsigned) * 2 * WARP * KEYS;

    int warps;
    /* A block counts a chunk of consecutive tiles, so that few counts are left to scan. */
    unsigned tiles, chunks, tiles_per_chunk;
    int passes, low_bits;            /* the bits below the last pass's digit */
    int64_t list_length, list_words; /* one list of particles, then one or two of bins */

    int shared_bytes() const { return FIXED_BYTES + warps * BYTES_PER_WARP; }
    int64_t scratch_words() const { return list_words + int64_t(tiles + chunks) * MOST_DIGITS + 1; }
};

/* For at least one key. */
inline ParticlePlan plan_particles(const Gpu &gpu, int64_t keys, int64_t bins) {
    constexpr int64_t aligned_words = 256;
    ParticlePlan plan{};
    plan.warps = std::min(
        TILE_WARPS, (gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR) - ParticlePlan::FIXED_BYTES) /
                        ParticlePlan::BYTES_PER_WARP);
    plan.tiles = unsigned(divide_up(keys, int64_t(plan.warps) * WARP * ParticlePlan::KEYS));
    plan.tiles_per_chunk =
        unsigned(divide_up(plan.tiles, int64_t(TILES_PER_MULTIPROCESSOR) * gpu.multiprocessors));
    plan.chunks = unsigned(divide_up(plan.tiles, plan.tiles_per_chunk));
    /* The last pass writes half as much as the others, so it takes the widest digit. */
    plan.low_bits =
        std::max(0, cuatom_bit_length(uint64_t(std::max<int64_t>(bins, 1) - 1)) - DIGIT_BITS);
    plan.passes = 1 + int(divide_up(plan.low_bits, DIGIT_BITS));
    plan.list_length = divide_up(keys, aligned_words) * aligned_words;
    plan.list_words = (plan.passes == 1 ? 0 : std::min(plan.passes, 3)) * plan.list_length;
    return plan;
}

} // namespace cuatom

#endif
