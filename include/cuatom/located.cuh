/* Part of cuatom_device.cuh: a value with its location, swapped as 128 bits. */
#ifndef CUATOM_LOCATED_CUH
#define CUATOM_LOCATED_CUH

#include "operators.cuh"

/* Whether the code being compiled may call the minloc and maxloc forms. It varies
 * with the architecture, so test it inside a kernel's body. */
#if (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900) ||                                             \
    (defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1203)
#define CUATOM_HAS_ATOMIC_MINLOC 0
#else
#define CUATOM_HAS_ATOMIC_MINLOC 1
#endif

namespace cuatom {

template <class T>
struct alignas(16) located {
    T value;
    long long index;
};

namespace detail {

/* A located<T> as it lies in memory, with the padding after a 4-byte value. */
struct word_pair {
    unsigned long long low, high;
};

/* Two 64-bit loads could pair one offer's value with another's index. */
__device__ __forceinline__ word_pair load_pair(const void *address) {
    word_pair seen = {};
#if CUATOM_HAS_ATOMIC_MINLOC
    asm volatile("{ .reg .b128 seen;\n"
                 "ld.relaxed.gpu.b128 seen, [%2];\n"
                 "mov.b128 {%0, %1}, seen; }"
                 : "=l"(seen.low), "=l"(seen.high)
                 : "l"(address)
                 : "memory");
#endif
    return seen;
}

__device__ __forceinline__ word_pair swap_pair(void *address, word_pair expected, word_pair next) {
#if CUATOM_HAS_ATOMIC_MINLOC
    asm volatile("{ .reg .b128 seen, next;\n"
                 "mov.b128 seen, {%0, %1};\n"
                 "mov.b128 next, {%3, %4};\n"
                 "atom.relaxed.gpu.cas.b128 seen, [%2], seen, next;\n"
                 "mov.b128 {%0, %1}, seen; }"
                 : "+l"(expected.low), "+l"(expected.high)
                 : "l"(address), "l"(next.low), "l"(next.high)
                 : "memory");
#endif
    return expected;
}

/* The operator on located values that goes with a minimum or a maximum. */
template <class Op>
struct with_location {
    using T = typename Op::type;
    using type = located<T>;
    static_assert(CUATOM_HAS_ATOMIC_MINLOC || sizeof(T) == 0,
                  "cuatom's minloc and maxloc atomics need 128-bit compare-and-swap: compile with "
                  "-arch=sm_90 or later and CUDA 12.3 or later, or find the value first and its "
                  "location in a second pass (device.md)");
    static constexpr bool native_in_shared = false;
    static constexpr bool always_looks = true;

    static __device__ __forceinline__ bool is_skipped(type x) { return Op::is_nan(x.value); }
    static __device__ __forceinline__ type fold(type a, type b) {
        if (is_skipped(b))
            return a;
        const auto rank_a = tie_rank(a.value), rank_b = tie_rank(b.value);
        const bool earlier = (unsigned long long)b.index < (unsigned long long)a.index;
        const bool b_wins = rank_b < rank_a || (rank_b == rank_a && earlier);
        return {Op::fold(a.value, b.value), b_wins ? b.index : a.index};
    }
    static __device__ __forceinline__ bool changes(type seen, type x) {
        return !equal(pack(fold(seen, x)), pack(seen));
    }

    /* The padding has to reach the swap: ptxas splits a load whose bits are not all used. */
    struct sighting : type {
        word_pair raw;
    };
    static __device__ __forceinline__ sighting look(const type *address) {
        return unpack(load_pair(address));
    }

    /* Swapping a guess for itself reads the target, and is no race in racecheck's eyes. */
    static __device__ __forceinline__ type fetch(type *address, type x) {
        return fetch_after(address, x, unpack(swap_pair(address, {}, {})));
    }
    static __device__ __forceinline__ type fetch_after(type *address, type x, sighting seen) {
        while (changes(seen, x)) {
            const word_pair old = swap_pair(address, seen.raw, pack(fold(seen, x)));
            if (equal(old, seen.raw))
                break;
            seen = unpack(old);
        }
        return seen;
    }
    static __device__ __forceinline__ void store_after(type *address, type x, sighting seen) {
        fetch_after(address, x, seen);
    }

  private:
    /* The zeros differ as values, but tie for the location. */
    static __device__ __forceinline__ typename Op::word tie_rank(T x) {
        return Op::rank(Op::real && Op::bits(x) == Op::sign ? Op::from_bits(0) : x);
    }
    static __device__ __forceinline__ word_pair pack(type x) {
        return {Op::bits(x.value), (unsigned long long)x.index};
    }
    static __device__ __forceinline__ sighting unpack(word_pair x) {
        sighting seen;
        seen.value = Op::from_bits(typename Op::word(x.low));
        seen.index = (long long)x.high;
        seen.raw = x;
        return seen;
    }
    static __device__ __forceinline__ bool equal(word_pair a, word_pair b) {
        return a.low == b.low && a.high == b.high;
    }
};

} // namespace detail
} // namespace cuatom

#endif
