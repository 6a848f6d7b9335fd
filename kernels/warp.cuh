/* Folds over lanes and blocks, in a fixed order. They take any struct and a
 * width known only at run time, which CUB's do not. */
#ifndef CUATOM_KERNELS_WARP_CUH
#define CUATOM_KERNELS_WARP_CUH

#include <cstdint>
#include <cstring>

namespace cuatom {

constexpr int WARP = 32;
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
        unsigned word[sizeof(T) / sizeof(unsigned)];
    } words = bit_cast<Words>(value);
#pragma unroll
    for (unsigned &word : words.word)
        word = __shfl_sync(ALL_LANES, word, source);
    return bit_cast<T>(words);
}

/* Gives the first of each `width` lanes their fold, from left to right. */
template <class T, class Join>
__device__ T fold_lanes(T value, int width, Join join) {
    for (int distance = 1; distance < width; distance *= 2)
        value = join(value, from_lane(value, lane() + distance));
    return value;
}

template <class T, class Join>
__device__ T scan_lanes(T value, Join join) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const T earlier = from_lane(value, lane() - distance);
        if (lane() >= distance)
            value = join(earlier, value);
    }
    return value;
}

/* Gives thread 0 the fold of a block of up to 8 warps. A barrier must separate two calls. */
template <class T, class Join>
__device__ T fold_block(T value, T none, Join join) {
    constexpr int most_warps = 8;
    __shared__ T of_warp[most_warps];
    value = fold_lanes(value, WARP, join);
    if (lane() == 0)
        of_warp[warp()] = value;
    __syncthreads();
    if (warp() == 0)
        value = fold_lanes(lane() < warps() ? of_warp[lane()] : none, most_warps, join);
    return value;
}

/* True in the last of `blocks` to arrive, which then sees what thread 0 of the
 * others wrote, or knew to be written, before. Leaves the counter zero. */
__device__ inline bool arrives_last(unsigned *counter, unsigned blocks) {
    bool last = false;
    if (threadIdx.x == 0) {
        unsigned earlier = 0;
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(counter), "r"(blocks - 1)
                     : "memory");
        last = earlier == blocks - 1;
    }
    return __syncthreads_or(last);
}

} // namespace cuatom

#endif
