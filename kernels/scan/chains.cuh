/* How each row of a bundle learns the fold of all that precedes it in its chain. */
#ifndef CUATOM_KERNELS_SCAN_CHAINS_CUH
#define CUATOM_KERNELS_SCAN_CHAINS_CUH

#include "kernels/device/bundle.cuh"
#include "kernels/scan/look_back.cuh"

namespace cuatom {

/* Where a tile gets the fold of its chains' earlier steps from. */
enum class Carry {
    none,      /* if there is a table, it gets the step's own fold */
    look_back, /* if there is a table, it gets a copy */
    table
};

template <class Op>
struct CarryTask {
    Run<Op> *table;
    int64_t count;
    LookBack look_back;
};

/* Turns the table's folds into those of all that precedes each. */
template <class Op>
__global__ void __launch_bounds__(TILE_WARPS *WARP)
    carry_through(const __grid_constant__ CarryTask<Op> task) {
    const unsigned tile = task.look_back.take_tile();
    const int64_t i = int64_t(tile) * blockDim.x + threadIdx.x;
    const Run<Op> up_to = scan_runs(i < task.count ? task.table[i] : Run<Op>::none());
    const Run<Op> before = before_lane(task.look_back.before_warp(tile, up_to), up_to);
    if (i < task.count)
        task.table[i] = before;
}

template <class Op>
class Chains {
  public:
    Bundles plan;

    /* Takes the scratch, and leaves the carries ready for a launch that `repeats` or not. A
     * repeated launch must meet the very same estimates, which a second look-back would not bring.
     *
     * Cuts that are too long for one chain need the sums of all the earlier ones, so for those
     * fold_steps() has to launch a kernel that only calls before_row. */
    template <class FoldSteps>
    cuatom_status open(Workspace &workspace, bool repeats, FoldSteps fold_steps) {
        const bool in_two_passes = plan.are_cuts && !plan.is_one_chain;
        const int64_t count = plan.chains() * plan.steps();
        carry = Carry::none;
        table = nullptr;
        if (in_two_passes || (repeats && plan.steps() > 1))
            CUATOM_TRY(scratch(workspace, count, table));
        if (in_two_passes) {
            CarryTask<Op> task{table, count, LookBack()};
            const Grid grid{divide_up(count, int64_t(TILE_WARPS) * WARP), TILE_WARPS * WARP};
            CUATOM_TRY(task.look_back.template open<Op>(workspace, grid.blocks.x));
            CUATOM_TRY(fold_steps());
            carry = Carry::table;
            return launch<carry_through<Op>>(workspace, grid, task);
        }
        if (plan.steps() == 1)
            return CUATOM_SUCCESS;
        carry = Carry::look_back;
        return look_back.open<Op>(workspace, plan.tiles(), plan.chains(), plan.steps());
    }

    void repeat() { carry = table ? Carry::table : Carry::none; }

    Grid grid() const { return {plan.tiles(), plan.threads, plan.shared_bytes()}; }

    __device__ unsigned take_tile() const {
        return carry == Carry::look_back ? look_back.take_tile() : blockIdx.x;
    }

    /* For a whole block, whose threads bring the folds of their `own` rows. */
    __device__ Run<Op> before_row(int64_t line, unsigned step, Run<Op> own) const {
        using R = Run<Op>;
        const bool is_first = plan.chain_rows() < WARP && (lane() & (plan.rows - 1)) == 0;
        own.has_head |= int(is_first);
        const R up_to = scan_runs(own);
        if (plan.chain_rows() < WARP) {
            const R earlier = from_lane(up_to, lane() - 1);
            return is_first ? R::none() : earlier;
        }
        __shared__ R of_warp[TILE_WARPS];
        if (lane() == WARP - 1)
            of_warp[warp()] = up_to;
        __syncthreads();
        const int chain_warps = plan.chain_rows() / WARP;
        if (warp() % chain_warps == 0 && (plan.is_one_chain || line < plan.lines)) {
            /* The folds wait in shared memory, since looking back takes all the registers. */
            R *const chain = of_warp + warp();
            if (chain_warps > 1) {
                const R joined =
                    scan_runs<TILE_WARPS>(lane() < chain_warps ? chain[lane()] : R::none());
                if (lane() < chain_warps)
                    chain[lane()] = joined;
                __syncwarp();
            }
            const R earlier = from_lane(
                before_step(plan.is_one_chain ? 0 : line, step, chain[chain_warps - 1]), 0);
            const R before =
                lane() > 0 && lane() < chain_warps ? R::join(earlier, chain[lane() - 1]) : earlier;
            __syncwarp();
            if (lane() < chain_warps)
                chain[lane()] = before;
        }
        __syncthreads();
        return before_lane(of_warp[warp()], up_to);
    }

  private:
    Carry carry;
    Run<Op> *table; /* NULL, or an entry for each step of each chain */
    LookBack look_back;

    /* For a whole warp, of which lane 0 gets the result. */
    __device__ Run<Op> before_step(int64_t chain, unsigned step, const Run<Op> &own) const {
        const int64_t entry = chain * plan.steps() + step;
        if (carry == Carry::table)
            return table[entry];
        const Run<Op> found =
            carry == Carry::none ? Run<Op>::none() : look_back.before_step(chain, step, own);
        if (table && lane() == 0)
            table[entry] = carry == Carry::none ? own : found;
        return found;
    }
};

} // namespace cuatom

#endif
