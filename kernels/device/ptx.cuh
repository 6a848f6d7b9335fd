/* All the inline PTX. */
#ifndef CUATOM_KERNELS_DEVICE_PTX_CUH
#define CUATOM_KERNELS_DEVICE_PTX_CUH

#include <cstdint>
#include <type_traits>

namespace cuatom {

/* Hides a value's origin from the optimiser, which must then keep it, and not what it came from. */
template <class T>
__device__ void forget_origin(T &value) {
    if constexpr (std::is_same<T, double>::value)
        asm volatile("" : "+d"(value)); /* NOLINT(bugprone-branch-clone) */
    else if constexpr (sizeof(T) == 8)
        asm volatile("" : "+l"(value));
    else
        asm volatile("" : "+r"(value));
}

/* A copy of that kind. Work on it stays where it is written. */
template <class T>
__device__ T opaque(T value) {
    forget_origin(value);
    return value;
}

__device__ inline void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Unlike a cast, this is defined for any x: it saturates. */
__device__ inline unsigned truncate_to_unsigned(double x) {
    unsigned whole = 0;
    asm("cvt.rzi.u32.f64 %0, %1;" : "=r"(whole) : "d"(x));
    return whole;
}

/* Like atomicInc, and also releases and acquires within the GPU. */
__device__ inline unsigned increment_in_order(unsigned *counter, unsigned wrap_after) {
    unsigned earlier = 0;
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(counter), "r"(wrap_after)
                 : "memory");
    return earlier;
}

/* Each of the two words is whole, but they may come from different stores. */
__device__ inline void store_volatile(ulonglong2 *address, ulonglong2 value) {
    asm volatile("st.volatile.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(value.x), "l"(value.y)
                 : "memory");
}

__device__ inline ulonglong2 load_volatile(const ulonglong2 *address) {
    ulonglong2 value{};
    asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
                 : "=l"(value.x), "=l"(value.y)
                 : "l"(address)
                 : "memory");
    return value;
}

/* For a whole warp: keeps those of `lanes` whose `word` has the same `bit` as this lane's. */
__device__ inline void keep_lanes_alike(unsigned &lanes, unsigned word, unsigned bit) {
    asm volatile("{ .reg .pred set; .reg .b32 same;"
                 "and.b32 same, %1, %2; setp.ne.u32 set, same, 0;"
                 "vote.sync.ballot.b32 same, set, 0xffffffff;"
                 "@!set not.b32 same, same; and.b32 %0, %0, same; }"
                 : "+r"(lanes)
                 : "r"(word), "r"(bit));
}

} // namespace cuatom

#endif
