/* Folds over lanes and blocks, in a fixed order. They take any struct and a
 * width known only at run time, which CUB's do not. */
#ifndef CUATOM_KERNELS_DEVICE_WARP_CUH
#define CUATOM_KERNELS_DEVICE_WARP_CUH

#include <cstring>

#include "kernels/device/ptx.cuh"
#include "kernels/plan/geometry.hpp"

namespace cuatom {

constexpr unsigned ALL_LANES = ~0U;

__device__ inline int lane() {
    return int(threadIdx.x % WARP);
}

__device__ inline int warp() {
    return int(threadIdx.x / WARP);
}

__device__ inline int warps() {
    return int(blockDim.x / WARP);
}

template <class To, class From>
__host__ __device__ To bit_cast(From from) {
    static_assert(sizeof(To) <= sizeof(From), "takes the low bytes");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* `source` is taken modulo the warp. */
template <class T>
__device__ T from_lane(T value, int source) {
    struct Words {
        unsigned word[sizeof(T) / 4];
    } words = bit_cast<Words>(value);
#pragma unroll
    for (unsigned &word : words.word)
        word = __shfl_sync(ALL_LANES, word, source);
    return bit_cast<T>(words);
}

/* Gives the first of each `width` lanes their fold, from left to right. With the whole warp, every
 * lane gets it, from itself on. */
template <class T, class Join>
__device__ T fold_lanes(T value, int width, Join join) {
    for (int distance = 1; distance < width; distance *= 2)
        value = join(value, from_lane(value, lane() + distance));
    return value;
}

/* Right for the first `width` lanes. */
template <int width = WARP, class T, class Join>
__device__ T scan_lanes(T value, Join join) {
#pragma unroll
    for (int distance = 1; distance < width; distance *= 2) {
        const T earlier = from_lane(value, lane() - distance);
        if (lane() >= distance)
            value = join(earlier, value);
    }
    return value;
}

/* Bit j of lane i changes places with bit i of lane j. */
__device__ inline unsigned transpose_bits(unsigned word) {
    unsigned low = 0xffff;
#pragma unroll
    for (int half = WARP / 2; half > 0; half /= 2, low ^= low << half) {
        const unsigned other = from_lane(word, lane() ^ half);
        word = lane() & half ? (word & ~low) | (other >> half & low)
                             : (word & low) | (other << half & ~low);
    }
    return word;
}

/* Gives every lane the warp's lowest. */
template <class T>
__device__ T lowest_in_warp(T value) {
    if constexpr (sizeof(T) == 8) {
        const int high = int(value >> 32), lowest = lowest_in_warp(high);
        return T(uint64_t(lowest) << 32 | lowest_in_warp(high == lowest ? unsigned(value) : ~0U));
    } else {
#if __CUDA_ARCH__ >= 800
        return __reduce_min_sync(ALL_LANES, value);
#else
        return from_lane(fold_lanes(value, WARP, [](T a, T b) { return min(a, b); }), 0);
#endif
    }
}

/* Gives thread 0 the fold of a block of up to 8 warps. A barrier must separate two calls.
 * join_warp(value, width) gives it to lane 0 for a warp whose lanes from `width` on hold `none`. */
template <class T, class JoinWarp>
__device__ T fold_block(T value, T none, JoinWarp join_warp) {
    constexpr int most_warps = 8;
    __shared__ T of_warp[most_warps];
    value = join_warp(value, WARP);
    if (lane() == 0)
        of_warp[warp()] = value;
    __syncthreads();
    if (warp() == 0)
        value = join_warp(lane() < warps() ? of_warp[lane()] : none, most_warps);
    return value;
}

/* Warps that read side by side share the sectors at their edges. If they drift
 * apart, those leave the cache and are fetched, or written, twice. */
__device__ inline void keep_in_step() {
    __syncthreads();
}

template <class Visit>
__device__ void stride_over(int64_t count, Visit visit) {
    const int64_t step = int64_t(gridDim.x) * blockDim.x;
    for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += step)
        visit(i);
}

/* True in the last of `blocks` to arrive, which then sees what thread 0 of the
 * others wrote, or knew to be written, before. Leaves the counter zero. */
__device__ inline bool arrives_last(unsigned *counter, unsigned blocks) {
    const bool last = threadIdx.x == 0 && increment_in_order(counter, blocks - 1) == blocks - 1;
    return __syncthreads_or(last);
}

} // namespace cuatom

#endif
