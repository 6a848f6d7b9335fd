/* Plans the tiles that hold pieces of several lines, for memory that is not in element order. */
#ifndef CUATOM_KERNELS_PLAN_BUNDLES_HPP
#define CUATOM_KERNELS_PLAN_BUNDLES_HPP

#include "kernels/plan/inputs.hpp"

namespace cuatom {

/* A thread's consecutive elements, which are whole batches. */
constexpr int bundle_row(int slot_bytes) {
    return 3 * full_batch(slot_bytes);
}

/* Shorter lines would leave most of a row empty. */
constexpr int SHORTEST_BUNDLED_LINE = 16;

/* A tile has one piece of each line of a *bundle*, in a row of shared memory for each thread.
 *
 * Prefixes run along *chains*, a step in each tile that they pass. A chain is a line, unless the
 * lines are only cuts of one long one and a tile holds them whole: then all are one chain. */
struct Bundles {
    int64_t length, lines;
    int64_t bundles, pieces;
    int width, rows; /* lines, and the rows of each */
    int threads;
    int gap; /* slots after each line, so that lines use different banks */
    int slot_bytes;
    bool are_cuts, is_one_chain;

    Bundles() = default;

    /* `leader` is the operand that interleaves most. */
    Bundles(const Gpu &gpu, const cuatom_operand &leader, int64_t length, int slot_bytes,
            bool computing, bool are_cuts)
        : length(length), lines(leader.along.count * leader.across.count / length),
          slot_bytes(slot_bytes), are_cuts(are_cuts) {
        constexpr int fewest_in_one_chain = 8;
        const int warps = std::min(with_registers(TILE_WARPS, computing),
                                   gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR) /
                                       (WARP * (row_bytes() + 2 * slot_bytes)));
        const int64_t needed = divide_up(length, bundle_row(slot_bytes));
        const int64_t side = lines_side_by_side(leader, length);
        const auto group = int(divide_up(side, divide_up(side, warps)));
        is_one_chain = are_cuts && needed * fewest_in_one_chain <= int64_t(warps) * WARP;
        if (is_one_chain)
            rows = int(needed);
        else if (needed <= WARP / 2 && !are_cuts)
            rows = 1 << cuatom_bit_length(uint64_t(needed - 1));
        else
            rows = WARP * int(std::min<int64_t>(warps / group, divide_up(needed, WARP)));
        const int most = warps * WARP / rows;
        width = int(std::min<int64_t>(lines, most < group ? most : most / group * group));
        threads = int(divide_up(int64_t(width) * rows, WARP)) * WARP;
        gap = rows % WARP ? 1 - rows % 2 : int(divide_up(CACHE_LINE / slot_bytes, width)) | 1;
        bundles = divide_up(lines, width);
        pieces = divide_up(needed, rows);
    }

    constexpr int64_t tiles() const { return bundles * pieces; }
    constexpr int64_t chains() const { return is_one_chain ? 1 : lines; }
    constexpr int64_t steps() const { return is_one_chain ? bundles : pieces; }
    constexpr int chain_rows() const { return is_one_chain ? threads : rows; }

    /* A row has a word of marks, and a spare slot that makes its length odd. */
    constexpr int row_bytes() const { return 8 + (bundle_row(slot_bytes) + 1) * slot_bytes; }
    int shared_bytes() const { return threads * row_bytes() + threads / rows * gap * slot_bytes; }

    /* The lines that neighbouring threads should take of an operand, before they move along. */
    int side_for(const cuatom_operand &operand) const {
        const int64_t side = lines_side_by_side(operand, length);
        return width % side == 0 ? int(side) : width;
    }
};

/* The length of the lines to cut an operand of one line into, or 0 if it is best read in order. */
inline int64_t bundled_length(const cuatom_operand &operand) {
    const int64_t length = operand.type ? length_before_fastest(operand) : 0;
    return length >= SHORTEST_BUNDLED_LINE ? length : 0;
}

} // namespace cuatom

#endif
