/* Part of cuatom_device.cuh: what one thread does to one number.
 *
 * An operator has these members, from which combine.cuh builds every form:
 *   fold(a, b)             what a target that holds a holds once b is offered
 *   look(address)          the value of a target in global memory
 *   changes(seen, b)       whether offering b to such a target does anything
 *   is_skipped(b)          whether offering b does nothing to any target
 *   fetch(address, b)      the atomic, which returns the old value
 *   fetch_after, store_after(address, b, seen)   the same after a look
 *   native_in_shared       whether shared memory does it in one instruction
 *   always_looks           whether the atomic has to read the target first anyway
 *
 * Reals are compared by their bits, which -use_fast_math and -ftz cannot alter. */
#ifndef CUATOM_OPERATORS_CUH
#define CUATOM_OPERATORS_CUH

namespace cuatom {
namespace detail {

/* Keeps an argument out of deduction, so that it converts to the target's type. */
template <class T>
struct identity {
    using type = T;
};
template <class T>
using same = typename identity<T>::type;

/* The integers of each size that CUDA's atomics take. */
template <size_t size>
struct words {
    using signed_word = int;
    using word = unsigned;
};
template <>
struct words<8> {
    using signed_word = long long;
    using word = unsigned long long;
};

/* Device scope is faster than volatile's. Block scope would be faster still, but
 * could show a target as it was before another block raised it. */
__device__ __forceinline__ unsigned load_relaxed(const unsigned *address) {
    unsigned seen;
    asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(address) : "memory");
    return seen;
}

__device__ __forceinline__ unsigned long long load_relaxed(const unsigned long long *address) {
    unsigned long long seen;
    asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(seen) : "l"(address) : "memory");
    return seen;
}

enum class kind { unsupported, real, signed_integer, unsigned_integer };
template <kind k>
struct of_kind {
    static constexpr kind value = k;
};
template <class T>
struct kind_of : of_kind<kind::unsupported> {};
template <>
struct kind_of<double> : of_kind<kind::real> {};
template <>
struct kind_of<float> : of_kind<kind::real> {};
template <>
struct kind_of<int> : of_kind<kind::signed_integer> {};
template <>
struct kind_of<long> : of_kind<kind::signed_integer> {};
template <>
struct kind_of<long long> : of_kind<kind::signed_integer> {};
template <>
struct kind_of<unsigned> : of_kind<kind::unsigned_integer> {};
template <>
struct kind_of<unsigned long> : of_kind<kind::unsigned_integer> {};
template <>
struct kind_of<unsigned long long> : of_kind<kind::unsigned_integer> {};

template <class T>
__device__ __forceinline__ T *target(volatile T *address) {
    return const_cast<T *>(address);
}

template <class T>
struct number {
    static_assert(kind_of<T>::value != kind::unsupported,
                  "cuatom's atomics need a target that is not const and is a double, a float, or a "
                  "signed or unsigned int, long or long long");
    using type = T;
    using word = typename words<sizeof(T)>::word;
    using signed_word = typename words<sizeof(T)>::signed_word;
    static constexpr bool real = kind_of<T>::value == kind::real;
    static constexpr word sign = word(1) << (8 * sizeof(word) - 1);
    static constexpr word infinity = word(sizeof(T) == 8 ? 0x7ff0000000000000 : 0x7f800000);

    static __device__ __forceinline__ word bits(T x) {
        word result;
        memcpy(&result, &x, sizeof result);
        return result;
    }
    static __device__ __forceinline__ T from_bits(word x) {
        T result;
        memcpy((void *)&result, &x, sizeof x);
        return result;
    }
    static __device__ __forceinline__ word *word_at(T *address) { return (word *)address; }
    static __device__ __forceinline__ bool is_nan(T x) {
        return real && (bits(x) & ~sign) > infinity;
    }
    static __device__ __forceinline__ T look(const T *address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
        return from_bits(load_relaxed((const word *)address));
#else
        return *(const volatile T *)address;
#endif
    }
};

template <class T, bool is_max>
struct extremum : number<T> {
    using base = number<T>;
    using base::bits;
    using base::from_bits;
    using base::is_nan;
    using base::real;
    using base::sign;
    using base::word_at;
    using typename base::signed_word;
    using typename base::word;
    static constexpr bool native_in_shared = sizeof(T) == 4;
    static constexpr bool always_looks = false;

    static __device__ __forceinline__ bool is_skipped(T x) { return is_nan(x); }

    /* The lowest rank wins. NaN has the highest. */
    static __device__ __forceinline__ word rank(T x) {
        const word b = bits(x);
        const word rising = kind_of<T>::value == kind::unsigned_integer ? b
                            : real && (b & sign)                        ? ~b
                                                                        : b ^ sign;
        return is_nan(x) ? ~word(0) : is_max ? ~rising : rising;
    }
    static __device__ __forceinline__ bool changes(T seen, T x) { return rank(x) < rank(seen); }
    static __device__ __forceinline__ T fold(T a, T b) { return changes(a, b) ? b : a; }

    /* One instruction. Reals without a sign bit order as signed integers do, and
     * those with one order in reverse as unsigned integers do. x is not NaN. A
     * stored NaN is replaced, unless it is one that sticks. */
    static __device__ __forceinline__ T bare(T *address, T x) {
        const word b = bits(x);
        if (kind_of<T>::value == kind::unsigned_integer || (real && (b & sign)))
            return from_bits(is_max != real ? atomicMax(word_at(address), b)
                                            : atomicMin(word_at(address), b));
        signed_word *const at = (signed_word *)address;
        return from_bits(is_max ? atomicMax(at, signed_word(b)) : atomicMin(at, signed_word(b)));
    }
    /* As bits, a negative NaN beats every minimum and a positive one every maximum. */
    static __device__ __forceinline__ bool sticks(T stored) {
        return is_nan(stored) && is_max == !(bits(stored) & sign);
    }

    /* The instruction leaves a NaN that sticks untouched, so the offer then takes
     * effect at the swap, or starts again if another thread's swap came first. */
    static __device__ __forceinline__ T fetch(T *address, T x) {
        if (is_nan(x))
            return from_bits(atomicOr(word_at(address), word(0)));
        for (;;) {
            const T old = bare(address, x);
            if (!sticks(old) || atomicCAS(word_at(address), bits(old), bits(x)) == bits(old))
                return old;
        }
    }
    static __device__ __forceinline__ T fetch_after(T *address, T x, T /*seen*/) {
        return fetch(address, x);
    }
    /* No offer stores a NaN, so after this swap, won or lost, none is left to stick. */
    static __device__ __forceinline__ void store_after(T *address, T x, T seen) {
        if (sticks(seen))
            atomicCAS(word_at(address), bits(seen), bits(x));
        bare(address, x);
    }
};
template <class T>
using minimum = extremum<T, false>;
template <class T>
using maximum = extremum<T, true>;

template <class T>
struct sum : number<T> {
    using base = number<T>;
    using base::bits;
    using base::from_bits;
    using base::word_at;
    using typename base::word;
    static constexpr bool native_in_shared = sizeof(T) == 4 && !base::real;

    static __device__ __forceinline__ T fold(T a, T b) { return plus(a, b); }
    static __device__ __forceinline__ T fetch(T *address, T x) { return add(address, x); }

  private:
    template <class Integer>
    static __device__ __forceinline__ T plus(Integer a, Integer b) {
        return from_bits(bits(a) + bits(b));
    }
    static __device__ __forceinline__ double plus(double a, double b) { return __dadd_rn(a, b); }
    static __device__ __forceinline__ float plus(float a, float b) {
        asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); // -ftz would flush a + b
        return a;
    }

    template <class Integer>
    static __device__ __forceinline__ T add(Integer *address, Integer x) {
        return from_bits(atomicAdd(word_at(address), bits(x)));
    }
    static __device__ __forceinline__ double add(double *address, double x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
        return add_by_swapping(address, x);
#else
        return atomicAdd(address, x);
#endif
    }
    /* In global memory the instruction flushes subnormals. From 2^-101 up, x is
     * too coarse to feel a subnormal or to leave one, so nothing is lost. */
    static __device__ __forceinline__ float add(float *address, float x) {
        constexpr word coarse = word(127 - 101) << 23;
        if ((bits(x) & ~base::sign) < coarse && __isGlobal(address))
            return add_by_swapping(address, x);
        return atomicAdd(address, x);
    }

    static __device__ __forceinline__ T add_by_swapping(T *address, T x) {
        word seen = bits(base::look(address));
        for (;;) {
            const word next = bits(plus(from_bits(seen), x));
            const word old = next == seen ? seen : atomicCAS(word_at(address), seen, next);
            if (old == seen)
                return from_bits(old);
            seen = old;
        }
    }
};

/* For bulk work: one instruction, right when the target holds no NaN. */
template <class T>
__device__ __forceinline__ void bare_min(T *address, same<T> value) {
    if (!number<T>::is_nan(value))
        minimum<T>::bare(address, value);
}

template <class T>
__device__ __forceinline__ void bare_max(T *address, same<T> value) {
    if (!number<T>::is_nan(value))
        maximum<T>::bare(address, value);
}

} // namespace detail
} // namespace cuatom

#endif
