/* How the tiles of a single-pass scan learn what precedes them.
 *
 * A tile is a step of one chain, or of each of several. Steps form groups of 32. A step folds the
 * sums of its group's earlier steps, and those of the earlier groups back to one whose prefix is
 * known. */
#ifndef CUATOM_KERNELS_SCAN_LOOK_BACK_CUH
#define CUATOM_KERNELS_SCAN_LOOK_BACK_CUH

#include "kernels/host/launch.cuh"
#include "kernels/plan/scan.hpp"
#include "kernels/scan/runs.cuh"

namespace cuatom {

class LookBack {
  public:
    unsigned tiles;

    /* A small look-back lives in the control block, where stamps tell a launch's entries from older
     * ones. */
    template <class Op>
    cuatom_status open(Workspace &workspace, int64_t tile_count, int64_t chains, int64_t length) {
        const int64_t entries = chains * look_back_entries(length, sizeof(typename Op::Value));
        steps = unsigned(length);
        const bool is_small = entries <= CONTROL_LOOK_BACK;
        tiles = unsigned(tile_count);
        control = workspace.control;
        entry = control->look_back;
        written_in_control = is_small ? unsigned(entries) : 0;
        if (is_small)
            return CUATOM_SUCCESS;
        CUATOM_TRY(scratch(workspace, entries, entry));
        return fill_bytes(workspace, entry, 0, entries * int64_t(sizeof *entry));
    }

    template <class Op>
    cuatom_status open(Workspace &workspace, int64_t tile_count) {
        return open<Op>(workspace, tile_count, 1, tile_count);
    }

    /* Blocks start in no promised order. With tickets, a tile waits only for running blocks. */
    __device__ unsigned take_tile() const {
        if (threadIdx.x == 0) {
            const unsigned long long drawn = atomicAdd(&control->tickets, 1ULL);
            const auto launch = unsigned(drawn >> 32);
            const unsigned tile = unsigned(drawn);
            ticket() = {tile, launch << STAMP_SHIFT};
            if (tile == tiles - 1)
                close(launch);
        }
        __syncthreads();
        return ticket().tile;
    }

    /* Holds the block until an earlier tile has read its input. */
    template <class Op>
    __device__ void await_sum(unsigned earlier) const {
        Run<Op> sum;
        while (threadIdx.x == 0 && peek(earlier, sum) == EMPTY)
            continue;
        __syncthreads();
    }

    /* Gives each warp the fold of everything before it, from its last lane's `own`. */
    template <class Op>
    __device__ Run<Op> before_warp(unsigned tile, Run<Op> own) const {
        __shared__ Run<Op> of_warp[TILE_WARPS], of_tile, tiles_before;
        if (lane() == WARP - 1)
            of_warp[warp()] = own;
        __syncthreads();
        if (warp() == 0) {
            const Run<Op> up_to =
                scan_runs<TILE_WARPS>(lane() < warps() ? of_warp[lane()] : Run<Op>::none());
            if (lane() < TILE_WARPS)
                (lane() == TILE_WARPS - 1 ? of_tile : of_warp[lane()]) = up_to;
            __syncwarp();
            const Run<Op> found = before_step(0, tile, of_tile);
            if (lane() == 0)
                tiles_before = found;
        }
        __syncthreads();
        return warp() == 0 ? tiles_before : Run<Op>::join(tiles_before, of_warp[warp() - 1]);
    }

    /* For a whole warp, of which lane 0 gets the result. */
    template <class Op>
    __device__ Run<Op> before_step(int64_t chain, unsigned step, const Run<Op> &own) const {
        using R = Run<Op>;
        const unsigned group = step / WARP, place = step % WARP;
        const auto first_step = unsigned(chain) * (steps + steps / WARP);
        const unsigned first_group = first_step + steps;
        const bool ends_group = place == WARP - 1;
        publish(first_step + step, own, SUM);

        /* Lane l watches the group's step l, and the group l + 1 back. */
        R of_step = R::none(), of_group = R::none();
        unsigned step_kind = unsigned(lane()) < place ? EMPTY : SUM;
        unsigned group_kind = unsigned(lane()) < group ? EMPTY : PREFIX;
        bool have_steps = false;
        int nearest_prefix = -1;
        while (!have_steps || nearest_prefix < 0) {
            if (step_kind == EMPTY)
                step_kind = peek(first_step + group * WARP + lane(), of_step);
            if (nearest_prefix < 0 && group_kind != PREFIX)
                group_kind = peek(first_group + group - 1 - lane(), of_group);
            if (!have_steps && __all_sync(ALL_LANES, step_kind != EMPTY)) {
                have_steps = true;
                if (place > 0)
                    of_step = from_lane(scan_runs(of_step), WARP - 1);
                if (ends_group)
                    publish(first_group + group, R::join(of_step, own), SUM);
            }
            const unsigned known = __ballot_sync(ALL_LANES, group_kind == PREFIX);
            const int first_not_sum = __ffs(int(__ballot_sync(ALL_LANES, group_kind != SUM))) - 1;
            nearest_prefix =
                first_not_sum >= 0 && (known >> first_not_sum & 1) ? first_not_sum : -1;
        }
        const auto backwards = [](R later, R earlier) { return R::join(earlier, later); };
        const R groups = fold_lanes(lane() <= nearest_prefix ? of_group : R::none(),
                                    nearest_prefix + 1, backwards);
        if (ends_group)
            publish(first_group + group, R::join(groups, R::join(of_step, own)), PREFIX);
        return R::join(groups, of_step);
    }

  private:
    /* An entry is two words, each with 32 bits of the value and the whole tag, so a
     * reader can tell a torn entry without any ordering between them. */
    enum Tag : unsigned { EMPTY = 0, HAS_HEAD = 1, SUM = 2, PREFIX = 4 };
    static constexpr int STAMP_SHIFT = 3; /* the rest of a tag counts launches */

    template <class Op>
    static constexpr int WIDTH = sizeof(typename Op::Value) / 8;

    Control *control;
    unsigned steps, written_in_control;
    ulonglong2 *entry; /* for each chain: WIDTH for each step, then for each whole group */

    struct Ticket {
        unsigned tile, stamp;
    };

    static __device__ Ticket &ticket() {
        __shared__ Ticket of_block;
        return of_block;
    }

    /* Each launch also wipes one old entry, so that none lasts until its stamp comes round again.
     */
    __device__ void close(unsigned launch) const {
        atomicExch(&control->tickets, (launch + 1ULL) << 32);
        if (launch % CONTROL_LOOK_BACK >= written_in_control)
            control->look_back[launch % CONTROL_LOOK_BACK] = {0, 0};
    }

    template <class Op>
    __device__ void publish(unsigned i, Run<Op> run, Tag kind) const {
        uint64_t bits[WIDTH<Op>];
        memcpy(bits, &run.value, sizeof bits);
        const uint64_t tag = uint64_t(ticket().stamp | kind | run.has_head) << 32;
#pragma unroll
        for (int w = 0; w < WIDTH<Op>; w++)
            if (lane() == 0)
                store_volatile(entry + i * WIDTH<Op> + w,
                               {tag | uint32_t(bits[w]), tag | bits[w] >> 32});
    }

    template <class Op>
    __device__ unsigned peek(unsigned i, Run<Op> &run) const {
        uint64_t bits[WIDTH<Op>];
        unsigned tag = 0, torn = 0;
#pragma unroll
        for (int w = 0; w < WIDTH<Op>; w++) {
            const auto [low, high] = load_volatile(entry + i * WIDTH<Op> + w);
            bits[w] = high << 32 | uint32_t(low);
            tag = w == 0 ? unsigned(low >> 32) : tag;
            torn |= (tag ^ unsigned(low >> 32)) | (tag ^ unsigned(high >> 32));
        }
        memcpy(&run.value, bits, sizeof bits);
        run.has_head = int(tag & HAS_HEAD);
        tag ^= ticket().stamp;
        return (torn | tag >> STAMP_SHIFT) ? unsigned(EMPTY) : tag & ~HAS_HEAD;
    }
};

} // namespace cuatom

#endif
