/* Part of cuatom_device.cuh: saves atomics by looking at the target first, and
 * by combining the offers of a warp or a block. */
#ifndef CUATOM_COMBINE_CUH
#define CUATOM_COMBINE_CUH

#include "located.cuh"
#include "operators.cuh"

namespace cuatom {
namespace detail {

__device__ __forceinline__ int this_lane() {
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

__device__ __forceinline__ unsigned lanes_below(int lane) {
    return (1U << lane) - 1;
}

/* The next of `lanes` above this one, or -1. */
__device__ __forceinline__ int next_lane(unsigned lanes) {
    return __ffs(int(lanes & (~1U << this_lane()))) - 1;
}

/* A source of -1 gives a value that must not be used. */
template <class T>
__device__ __forceinline__ T from_lane(unsigned lanes, T x, int source) {
    return number<T>::from_bits(__shfl_sync(lanes, number<T>::bits(x), source));
}

template <class T>
__device__ __forceinline__ located<T> from_lane(unsigned lanes, located<T> x, int source) {
    return {from_lane(lanes, x.value, source), from_lane(lanes, x.index, source)};
}

/* Lanes form chains, each naming its `next` or -1. Gives each lane the fold of
 * its own value and the rest of its chain, doubling the reach at every step. */
template <class Op, class T>
__device__ __forceinline__ T fold_chain(unsigned lanes, int next, T x) {
    while (__any_sync(lanes, next >= 0)) {
        const T rest = from_lane(lanes, x, next);
        const int beyond = from_lane(lanes, next, next);
        if (next >= 0) {
            x = Op::fold(x, rest);
            next = beyond;
        }
    }
    return x;
}

/* Splits the lanes that happen to be here together into runs of neighbours with
 * one address. The first lane of a run acts for all of it. */
struct runs {
    unsigned lanes;
    int next;  /* in this lane's run, or -1 */
    int first; /* of this lane's run */
    bool any;  /* whether some run has several lanes */

    __device__ __forceinline__ explicit runs(const void *address) : lanes(__activemask()) {
        const auto mine = (unsigned long long)address;
        next = next_lane(lanes);
        if (from_lane(lanes, mine, next) != mine)
            next = -1;
        const unsigned ends = __ballot_sync(lanes, next < 0);
        const int past_earlier_runs = 32 - __clz(int(ends & lanes_below(this_lane())));
        first = __ffs(int(lanes & ~lanes_below(past_earlier_runs))) - 1;
        any = ends != lanes;
    }

    /* The barriers keep the atomic in program order for the lanes that it stands for. */
    template <class Action>
    __device__ __forceinline__ void once(Action action) const {
        __syncwarp(lanes);
        if (first == this_lane())
            action();
        __syncwarp(lanes);
    }
};

/* A thread's offer, and what it has seen of the target. Shared memory gets no look:
 * its atomics are cheap, and racecheck would take the look for a race. */
template <class Op, class T>
struct offer {
    T *address;
    bool looked = false;
    decltype(Op::look(nullptr)) seen = {};

    __device__ __forceinline__ explicit offer(T *to) : address(to) {}

    __device__ __forceinline__ void look() {
        looked = __isGlobal(address);
        if (looked)
            seen = Op::look(address);
    }

    /* A look costs nearly as much as an uncontended atomic, and is wasted on an offer
     * that wins. So the lanes in the first lane's cache line look ahead, with one
     * request, and the others look only if none of those is winning, or if they share
     * their address, which is then a busy one. */
    __device__ __forceinline__ void look_if_it_pays(T x) {
        if (Op::always_looks || !__isGlobal(address))
            return look();
        const unsigned lanes = __activemask();
        const auto line = unsigned((size_t)address / 128);
        if (from_lane(lanes, line, __ffs(int(lanes)) - 1) == line)
            look();
        bool skips = __any_sync(lanes, looked && Op::changes(seen, x));
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
        if (skips)
            skips = __popc(__match_any_sync(lanes, unsigned((size_t)address))) == 1;
#endif
        if (!looked && (!skips || Op::is_skipped(x)))
            look();
    }

    __device__ __forceinline__ bool is_idle(T x) const {
        return looked && !Op::changes(seen, x);
    }
    __device__ __forceinline__ T fetch(T x) const {
        return looked ? Op::fetch_after(address, x, seen) : Op::fetch(address, x);
    }
    __device__ __forceinline__ void store(T x) const {
        if (looked)
            Op::store_after(address, x, seen);
        else
            Op::fetch(address, x);
    }
};

/* The results are those of a serial order: an idle offer takes place at its look,
 * and a run's offers take place at its atomic, last lane first. */
template <class Op, class T>
__device__ __forceinline__ T fetch(T *address, same<T> x) {
    if (Op::native_in_shared && !__isGlobal(address))
        return Op::fetch(address, x);
    offer<Op, T> mine(address);
    mine.look_if_it_pays(x);
    if (mine.is_idle(x))
        return mine.seen;
    const runs run(address);
    if (!run.any)
        return mine.fetch(x);
    x = fold_chain<Op>(run.lanes, run.next, x);
    T old = x;
    run.once([&] { old = mine.fetch(x); });
    old = from_lane(run.lanes, old, run.first);
    const T earlier = from_lane(run.lanes, x, run.next);
    return run.next < 0 ? old : Op::fold(old, earlier);
}

template <class Op, class T>
__device__ __forceinline__ void store(T *address, same<T> x) {
    offer<Op, T> mine(address);
    mine.look_if_it_pays(x);
    if (mine.is_idle(x))
        return;
    if (Op::native_in_shared && !__isGlobal(address))
        return mine.store(x);
    const runs run(address);
    x = fold_chain<Op>(run.lanes, run.next, x);
    run.once([&] { mine.store(x); });
}

template <class T>
__device__ __forceinline__ void store_sum(T *address, same<T> x) {
    if (sum<T>::native_in_shared && !__isGlobal(address)) {
        sum<T>::fetch(address, x);
        return;
    }
    const runs run(address);
    x = fold_chain<sum<T>>(run.lanes, run.next, x);
    run.once([&] { sum<T>::fetch(address, x); });
}

/* One thread's offer, with no combining. */
template <class Op, class T>
__device__ __forceinline__ void store_alone(Op, T *address, T x) {
    offer<Op, T> mine(address);
    mine.look();
    if (!mine.is_idle(x))
        mine.store(x);
}

template <class T>
__device__ __forceinline__ void store_alone(sum<T>, T *address, T x) {
    sum<T>::fetch(address, x);
}

/* One array for each type, whatever the operator. */
template <class T>
__device__ __forceinline__ T *warp_results() {
    __shared__ T results[32];
    return results;
}

template <class Op, class T>
__device__ __forceinline__ void store_block(T *address, same<T> x) {
    const int threads = int(blockDim.x * blockDim.y * blockDim.z);
    const int thread = int(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
    const int warps = (threads + 31) / 32, warp = thread / 32;

    /* Threads that have left the kernel do not vote. */
    const int width = threads - 32 * warp;
    const unsigned lanes = __ballot_sync(width < 32 ? lanes_below(width) : ~0U, true);
    const int place = __popc(lanes & lanes_below(this_lane()));
    x = fold_chain<Op>(lanes, next_lane(lanes), x);
    T *const results = warp_results<T>();
    if (place == 0)
        results[warp] = x;

    /* If a whole warp has left, its result is missing, and the others each offer their own. */
    const bool whole = __syncthreads_count(place == 0) == warps;
    if (whole && warp == 0) {
        const unsigned readers = __ballot_sync(lanes, place < warps);
        if (place < warps) {
            x = results[place];
            for (int other = place + __popc(lanes); other < warps; other += __popc(lanes))
                x = Op::fold(x, results[other]);
            x = fold_chain<Op>(readers, next_lane(readers), x);
        }
    }
    if (place == 0 && (warp == 0 || !whole))
        store_alone(Op(), address, x);
    __syncthreads();
}

} // namespace detail
} // namespace cuatom

#endif
