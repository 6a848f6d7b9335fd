/* Plans the radix sort that bins particles. */
#ifndef CUATOM_KERNELS_PLAN_PARTICLES_HPP
#define CUATOM_KERNELS_PLAN_PARTICLES_HPP

#include "kernels/plan/gpu.hpp"

namespace cuatom {

/* The last pass may have one more digit, for the keys out of range. */
constexpr int DIGIT_BITS = 8, MOST_DIGITS = (1 << DIGIT_BITS) + WARP;
constexpr unsigned FEW_COUNTS = 8192;

/* The bits of a bin that a pass sorts by. */
struct Digit {
    unsigned shift, mask, values;
    int last_shift, later_passes;

    static constexpr Digit at(unsigned shift, int last_shift, int later_passes, unsigned bins) {
        const unsigned mask =
            later_passes > 0 ? (1U << (last_shift - shift) / later_passes) - 1 : ~0U;
        return {shift, mask, std::min(mask, bins >> shift) + 1, last_shift, later_passes};
    }

    constexpr Digit next(unsigned bins) const {
        return at(shift + (last_shift - shift) / later_passes, last_shift, later_passes - 1, bins);
    }

    constexpr unsigned of(unsigned bin) const { return bin >> shift & mask; }
};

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
    Digit first_digit;
    int64_t list_length, list_words; /* one list of particles, then one or two of bins */

    /* Any more are cleared sooner by a launch of their own. */
    int64_t most_bins_to_start() const { return int64_t(chunks) * warps * WARP * 4 * KEYS; }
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
    plan.warps =
        int(std::min<int64_t>(plan.warps, divide_up(keys, int64_t(WARP) * ParticlePlan::KEYS)));
    plan.tiles = unsigned(divide_up(keys, int64_t(plan.warps) * WARP * ParticlePlan::KEYS));
    plan.tiles_per_chunk =
        unsigned(divide_up(plan.tiles, int64_t(TILES_PER_MULTIPROCESSOR) * gpu.multiprocessors));
    plan.chunks = unsigned(divide_up(plan.tiles, plan.tiles_per_chunk));
    /* The last pass writes half as much as the others, so it takes the widest digit. It takes one
     * more value than that only to save a pass. */
    const int bits = cuatom_bit_length(uint64_t(std::max<int64_t>(bins, 1) - 1));
    const auto earlier = int(divide_up(std::max(0, bits - DIGIT_BITS), DIGIT_BITS));
    const int low_bits =
        std::clamp(cuatom_bit_length(uint64_t(bins)) - DIGIT_BITS, 0, earlier * DIGIT_BITS);
    plan.first_digit = Digit::at(0, low_bits, earlier, unsigned(bins));
    plan.list_length = divide_up(keys, aligned_words) * aligned_words;
    plan.list_words = (earlier == 0 ? 0 : std::min(earlier + 1, 3)) * plan.list_length;
    return plan;
}

} // namespace cuatom

#endif
