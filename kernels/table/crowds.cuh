/* Joins a warp's samples that go to one cell, since atomics on one address queue up. */
#ifndef CUATOM_KERNELS_TABLE_CROWDS_CUH
#define CUATOM_KERNELS_TABLE_CROWDS_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/warp.cuh"

namespace cuatom {

constexpr unsigned NO_CELL = ~0U;

/* Whether neighbouring lanes often have one cell, as they do for sorted keys. */
__device__ inline bool come_in_runs(unsigned cell) {
    constexpr int often = 8;
    const bool repeats = both(cell != NO_CELL, cell == from_lane(cell, lane() - 1));
    return __popc(__ballot_sync(ALL_LANES, repeats)) >= often;
}

/* Leaves each run of lanes that have one cell to its first. Lanes without a cell break no run. */
template <class Op>
__device__ void join_runs(unsigned &cell, typename Op::Local &value) {
    const unsigned live = __ballot_sync(ALL_LANES, cell != NO_CELL);
    if ((live & (live - 1)) == 0)
        return;
    const unsigned earlier = live & ((1U << lane()) - 1);
    const unsigned before = from_lane(cell, WARP - 1 - __clz(int(earlier)));
    const bool is_head = both(cell != NO_CELL, earlier == 0 || before != cell);
    const unsigned heads = __ballot_sync(ALL_LANES, is_head);
    if (heads == live)
        return;
    const int reach = __ffs(int((heads >> 1 | 1U << (WARP - 1)) >> lane()));
    value = cell != NO_CELL ? value : Op::none();
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const auto later = from_lane(value, lane() + distance);
        if (distance < reach)
            value = Op::join(value, later);
    }
    cell = is_head ? cell : NO_CELL;
}

/* Takes the samples of the busiest cells away, and calls commit(cell, value) for each such cell in
 * one lane. A cell that a thread has twice is likely to be one of them. */
template <class Op, int N, class Value, class Commit>
__device__ __forceinline__ void join_busiest(unsigned (&cell)[N], Value value, Commit commit) {
    constexpr int most_cells = 4, fewest_lanes = 10, apart = ITEMS / 2;
#pragma unroll 1
    for (int round = 0; round < most_cells; round++) {
        unsigned twice = NO_CELL;
        each_item<apart>([&](int k) {
            if (cell[k] == cell[k + apart])
                twice = min(twice, cell[k]);
        });
        const unsigned finders = __ballot_sync(ALL_LANES, twice != NO_CELL);
        if (!finders)
            return;
        const unsigned busy = from_lane(twice, __ffs(int(finders)) - 1);
        auto joined = Op::none();
        bool holds = false;
        each_item<N>([&](int k) {
            if (cell[k] == busy) {
                joined = Op::join(joined, value(k));
                cell[k] = NO_CELL;
                holds = true;
            }
        });
        joined = fold_lanes(joined, WARP, Op::join);
        commit(lane() == 0 ? busy : NO_CELL, joined);
        if (__popc(__ballot_sync(ALL_LANES, holds)) < fewest_lanes)
            return;
    }
}

} // namespace cuatom

#endif
