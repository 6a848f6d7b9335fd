/* libcuatom for your own kernels: atomics on reals and integers, and cures for
 * volatile vectors and dynamic shared memory. Header only; C++14 or later.
 *
 * The atomics take double, float, and signed and unsigned int, long and long
 * long, in global or shared memory, volatile or not. They are relaxed and have
 * device scope, like CUDA's atomicAdd. Any thread may call them at any time.
 *
 * Minima and maxima skip an offered NaN and replace a stored one, and -0 is
 * below +0, so the order of arrival never matters. Additions propagate NaN and
 * keep subnormals. No compiler flag changes these rules. */
#ifndef CUATOM_DEVICE_CUH
#define CUATOM_DEVICE_CUH

#ifndef __CUDACC__
#error "cuatom_device.cuh is for CUDA source (.cu, or nvcc -x cu); host code includes cuatom.h"
#else

#include "cuatom/combine.cuh"
#include "cuatom/located.cuh"
#include "cuatom/operators.cuh"
#include "cuatom/vectors.cuh"

namespace cuatom {

/* ---- Atomics that return the old value ---------------------------------- */

template <class T>
__device__ __forceinline__ T atomic_min(volatile T *address, detail::same<T> value) {
    return detail::fetch<detail::minimum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ T atomic_max(volatile T *address, detail::same<T> value) {
    return detail::fetch<detail::maximum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ T atomic_add(volatile T *address, detail::same<T> value) {
    return detail::sum<T>::fetch(detail::target(address), value);
}

/* ---- Atomics without a result, which need not wait for one -------------- */

template <class T>
__device__ __forceinline__ void atomic_store_min(volatile T *address, detail::same<T> value) {
    detail::store<detail::minimum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ void atomic_store_max(volatile T *address, detail::same<T> value) {
    detail::store<detail::maximum<T>>(detail::target(address), value);
}

/* Values for one address may be added to each other before they are added to it. */
template <class T>
__device__ __forceinline__ void atomic_store_add(volatile T *address, detail::same<T> value) {
    detail::store_sum(detail::target(address), value);
}

/* ---- Extrema with their location -----------------------------------------
 * located<T> is {T value; long long index}. Start a minimum from {+Inf, -1}.
 * Among values that compare equal the lowest index wins, and -1 loses to all.
 * These need compute capability 9.0: see CUATOM_HAS_ATOMIC_MINLOC. */

template <class T>
__device__ __forceinline__ located<T> atomic_minloc(volatile located<T> *address,
                                                    detail::same<T> value, long long index) {
    return detail::fetch<detail::with_location<detail::minimum<T>>>(
        const_cast<located<T> *>(address), {value, index});
}

template <class T>
__device__ __forceinline__ located<T> atomic_maxloc(volatile located<T> *address,
                                                    detail::same<T> value, long long index) {
    return detail::fetch<detail::with_location<detail::maximum<T>>>(
        const_cast<located<T> *>(address), {value, index});
}

/* ---- One atomic for a whole block ----------------------------------------
 * Blocks may have any shape and size. As with __syncthreads, every thread that
 * has not left the kernel must make the call, and all give the same address.
 * On return, every thread of the block can see the update. */

template <class T>
__device__ __forceinline__ void block_atomic_min(volatile T *address, detail::same<T> value) {
    detail::store_block<detail::minimum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ void block_atomic_max(volatile T *address, detail::same<T> value) {
    detail::store_block<detail::maximum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ void block_atomic_add(volatile T *address, detail::same<T> value) {
    detail::store_block<detail::sum<T>>(detail::target(address), value);
}

template <class T>
__device__ __forceinline__ void block_atomic_minloc(volatile located<T> *address,
                                                    detail::same<T> value, long long index) {
    detail::store_block<detail::with_location<detail::minimum<T>>>(
        const_cast<located<T> *>(address), {value, index});
}

template <class T>
__device__ __forceinline__ void block_atomic_maxloc(volatile located<T> *address,
                                                    detail::same<T> value, long long index) {
    detail::store_block<detail::with_location<detail::maximum<T>>>(
        const_cast<located<T> *>(address), {value, index});
}

/* ---- Volatile vectors ----------------------------------------------------
 * For float2, char3, double4 and the other built-in vectors. Each component is
 * one volatile access; the vector as a whole is not atomic. */

template <class V>
__host__ __device__ __forceinline__ V load_volatile(const volatile V *address) {
    V value;
    detail::copy_vector<V>(value, *address);
    return value;
}

template <class V>
__host__ __device__ __forceinline__ void store_volatile(volatile V *address,
                                                        detail::same<V> value) {
    detail::copy_vector<V>(*address, value);
}

/* ---- Dynamic shared memory ---------------------------------------------- */

/* The block's dynamic shared memory as an array of T, from `byte_offset` on,
 * which is a multiple of alignof(T). */
template <class T>
__device__ __forceinline__ T *dynamic_shared(size_t byte_offset = 0) {
    static_assert(alignof(T) <= 32, "cuatom::dynamic_shared is aligned to 32 bytes at most");
    extern __shared__ __align__(32) unsigned char cuatom_dynamic_shared_bytes[];
    return reinterpret_cast<T *>(cuatom_dynamic_shared_bytes + byte_offset);
}

} // namespace cuatom

#endif
#endif
