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

/* The cell that a warp meets most, whose samples its threads keep to themselves. Everything is for
 * the whole warp, and commit(cell, value) gets what they give up, in one lane. */
template <class Op>
class BusyCell {
  public:
    /* Takes the busy cell's samples away. False if none are left. */
    template <int N, class Value, class Commit>
    __device__ __forceinline__ bool take(unsigned (&cell)[N], Value value, Commit commit) {
        if (busy == NO_CELL)
            return true;
        if (absorb(cell, value) < FEWEST_HOLDERS)
            give_up(commit);
        return has_any(cell);
    }

    /* Does the same for other cells that a thread has twice, which are likely to be busy too. */
    template <int N, class Value, class Commit>
    __device__ __forceinline__ bool take_rivals(unsigned (&cell)[N], Value value, Commit commit) {
        constexpr int most_rivals = 4, apart = ITEMS / 2;
#pragma unroll 1
        for (int round = 0; round < most_rivals; round++) {
            unsigned twice = NO_CELL;
            each_item<apart>([&](int k) {
                if (cell[k] == cell[k + apart])
                    twice = min(twice, cell[k]);
            });
            const unsigned finders = __ballot_sync(ALL_LANES, twice != NO_CELL);
            if (__popc(finders) < 2)
                return round == 0 || has_any(cell);
            give_up(commit);
            busy = from_lane(twice, __ffs(int(finders)) - 1);
            if (absorb(cell, value) < FEWEST_HOLDERS)
                break;
        }
        return true;
    }

    template <class Commit>
    __device__ void give_up(Commit commit) {
        if (busy == NO_CELL)
            return;
        const auto joined = fold_lanes(kept, WARP, Op::join);
        commit(lane() == warp() % WARP ? busy : NO_CELL, joined);
        busy = NO_CELL;
        kept = Op::none();
    }

  private:
    static constexpr int FEWEST_HOLDERS = 8;

    unsigned busy = NO_CELL;
    typename Op::Local kept = Op::none();

    template <int N>
    static __device__ bool has_any(const unsigned (&cell)[N]) {
        unsigned all = NO_CELL;
        each_item<N>([&](int k) { all &= cell[k]; });
        return __any_sync(ALL_LANES, all != NO_CELL);
    }

    /* Gives the number of lanes that had any. */
    template <int N, class Value>
    __device__ __forceinline__ int absorb(unsigned (&cell)[N], Value value) {
        bool holds = false;
        each_item<N>([&](int k) {
            if (cell[k] == busy) {
                kept = Op::join(kept, value(k));
                cell[k] = NO_CELL;
                holds = true;
            }
        });
        return __popc(__ballot_sync(ALL_LANES, holds));
    }
};

} // namespace cuatom

#endif
