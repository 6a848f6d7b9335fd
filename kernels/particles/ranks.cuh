/* Gives each key of a block's tile a place, so that keys with one digit lie together, in order. */
#ifndef CUATOM_KERNELS_PARTICLES_RANKS_CUH
#define CUATOM_KERNELS_PARTICLES_RANKS_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/warp.cuh"
#include "kernels/plan/particles.hpp"

namespace cuatom {

/* __match_any_sync is slow when most lanes differ. */
template <int bits>
__device__ unsigned lanes_with(unsigned digit) {
    unsigned lanes = ALL_LANES;
    each_item<bits>([&](int bit) { keep_lanes_alike(lanes, digit, 1U << bit); });
    return lanes;
}

/* In shared memory, one for each warp. */
struct Ranks {
    uint16_t count[MOST_DIGITS];

    __device__ void clear() {
        for (int digit = lane(); digit < MOST_DIGITS; digit += WARP)
            count[digit] = 0;
        __syncwarp();
    }

    /* Counts each lane's key, and gives the number that the warp has had before it with its digit.
     */
    template <int bits>
    __device__ unsigned next(unsigned digit, bool exists) {
        const unsigned alike = lanes_with<bits>(digit) & __ballot_sync(ALL_LANES, exists);
        const unsigned rank = count[digit] + __popc(alike & ((1U << lane()) - 1));
        __syncwarp();
        if (alike >> lane() == 1)
            count[digit] = uint16_t(rank + 1);
        __syncwarp();
        return rank;
    }

    static __device__ unsigned total(const Ranks *of_warp, unsigned digit) {
        unsigned size = 0;
        for (int w = 0; w < warps(); w++)
            size += of_warp[w].count[digit];
        return size;
    }

    /* Turns every warp's count of a digit into the place where its share of that run starts. */
    static __device__ void start_at(Ranks *of_warp, unsigned digit, unsigned start) {
        for (int w = 0; w < warps(); w++) {
            const unsigned counted = of_warp[w].count[digit];
            of_warp[w].count[digit] = uint16_t(start);
            start += counted;
        }
    }

    /* Between barriers: turns every warp's counts into starts within the tile, and calls
     * run(digit, start) for each digit. The runs lie in any order. `taken` is shared, and zero. */
    template <class Run>
    static __device__ void lay_out(Ranks *of_warp, unsigned digits, unsigned *taken, Run run) {
        for (unsigned digit = threadIdx.x; digit - lane() < digits; digit += blockDim.x) {
            const unsigned size = total(of_warp, digit);
            const unsigned end = scan_lanes(size, [](unsigned a, unsigned b) { return a + b; });
            const unsigned base = lane() == WARP - 1 ? atomicAdd(taken, end) : 0;
            const unsigned start = from_lane(base, WARP - 1) + end - size;
            if (digit < digits)
                run(digit, start);
            start_at(of_warp, digit, start);
        }
    }
};

} // namespace cuatom

#endif
