/* Folds of consecutive elements, and how the lanes of a warp scan theirs. */
#ifndef CUATOM_KERNELS_SCAN_RUNS_CUH
#define CUATOM_KERNELS_SCAN_RUNS_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/warp.cuh"
#include "rules/estimate.h"

namespace cuatom {

/* The fold of a run of elements, from its last segment head on. */
template <class Op>
struct Run {
    typename Op::Value value;
    int has_head;

    static __device__ Run none() { return {Op::none(), 0}; }
    static __device__ Run join(Run a, Run b) {
        return {b.has_head ? b.value : Op::join(a.value, b.value), a.has_head | b.has_head};
    }
};

/* The operator of counts, which need no more than this. */
struct WrappingSum {
    using Value = uint64_t;

    static __device__ Value none() { return 0; }
    static __device__ Value join(Value a, Value b) { return a + b; }
};

/* Scans exact estimates with plain additions, if a warp's span some 90 bits at most. Otherwise
 * false, and nothing changes.
 *
 * Say that all 64 doubles are below 2^(e+1). Adding 1.5 * 2^(e+7) and taking it away again rounds
 * each to a multiple of 2^(e-45), and leaves an exact rest of at most 2^(e-46). Sums of the former
 * stay within 2^(e+7), so they fit 53 bits. Sums of the rests stay within 2^(e-40), so they do too
 * if each is a multiple of 2^(e-93). */
__device__ inline bool scan_on_grid(cuatom_estimate &sum, int &has_head) {
    constexpr int unit = 1 << 20, exponent_bits = 0x7ff * unit, lowest = 100, highest = 2000;
    if (!__all_sync(ALL_LANES, both(sum.down == 0, sum.up == 0)))
        return false;
    const int own =
        max(__double2hiint(sum.high) & exponent_bits, __double2hiint(sum.middle) & exponent_bits);
    const int top = min(max(-lowest_in_warp(-own), lowest * unit), highest * unit);
    const auto round_at = [&](int binades, double x) {
        const double shifter = __hiloint2double(top + binades * unit + unit / 2, 0);
        return (x + shifter) - shifter;
    };
    const double high = round_at(7, sum.high), high_rest = sum.high - high;
    const double middle = round_at(7, sum.middle), middle_rest = sum.middle - middle;
    const bool fits = both(own <= top, both(round_at(-41, high_rest) == high_rest,
                                            round_at(-41, middle_rest) == middle_rest));
    if (!__all_sync(ALL_LANES, fits))
        return false;

    const unsigned heads = __ballot_sync(ALL_LANES, has_head) << (WARP - 1 - lane());
    const int reach = min(__clz(int(heads)), lane());
    cuatom_pair level{high + middle, high_rest + middle_rest};
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2)
        if (const cuatom_pair earlier = from_lane(level, lane() - distance); distance <= reach)
            level = {level.high + earlier.high, level.low + earlier.low};
    level = cuatom_exact_sum(level.high, level.low);
    sum = {level.high, level.low, 0, 0};
    has_head = heads != 0;
    return true;
}

/* Gives each of the first `width` lanes the fold up to its own. The others have to bring none. */
template <int width = WARP, class Op>
__device__ Run<Op> scan_runs(Run<Op> own) {
    if constexpr (std::is_same<typename Op::Value, cuatom_estimate>::value) {
        if (scan_on_grid(own.value, own.has_head))
            return own;
            /* Unrolled, this would take more registers than a look-back can spare. */
#pragma unroll 1
        for (int distance = 1; distance < width; distance *= 2)
            if (const Run<Op> earlier = from_lane(own, lane() - distance); lane() >= distance)
                own = Run<Op>::join(earlier, own);
        return own;
    } else {
        return scan_lanes<width>(own, Run<Op>::join);
    }
}

/* For a whole warp, from what precedes it and each lane's fold `up_to` its own end. */
template <class Op>
__device__ Run<Op> before_lane(Run<Op> before_warp, Run<Op> up_to) {
    const Run<Op> earlier = from_lane(up_to, lane() - 1);
    return lane() > 0 ? Run<Op>::join(before_warp, earlier) : before_warp;
}

} // namespace cuatom

#endif
