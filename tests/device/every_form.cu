/* Every call in the header, for compile.sh to build for every architecture. */
#include <cuatom_device.cuh>

template <class T>
__global__ void every_form(volatile T *global, T *x) {
    T *const shared = cuatom::dynamic_shared<T>();
    const T value = x[threadIdx.x];
    x[0] = cuatom::atomic_min(shared, value);
    x[1] = cuatom::atomic_max(global, value);
    x[2] = cuatom::atomic_add(global, value);
    cuatom::atomic_store_min(global, value);
    cuatom::atomic_store_max(shared, value);
    cuatom::atomic_store_add(shared, value);
}
template __global__ void every_form(volatile double *, double *);
template __global__ void every_form(volatile float *, float *);
template __global__ void every_form(volatile unsigned long *, unsigned long *);

__global__ void for_blocks(double *x, int *count) {
    cuatom::block_atomic_min(x, threadIdx.x);
    cuatom::block_atomic_max(count, int(threadIdx.x));
    cuatom::block_atomic_add(count + 1, 1);
}

__global__ void with_locations(cuatom::located<double> *best) {
#if CUATOM_HAS_ATOMIC_MINLOC
    cuatom::atomic_minloc(best, threadIdx.x, 1);
    cuatom::block_atomic_maxloc(cuatom::dynamic_shared<cuatom::located<float>>(),
                                float(threadIdx.x), 1);
#else
    best->index = -1;
#endif
}

template <class V>
void copy(volatile V *x) {
    cuatom::store_volatile(x, cuatom::load_volatile(x + 1));
}
#if __CUDACC_VER_MAJOR__ >= 13
#define WIDE(name) name##4_16a
template void copy(volatile double4_32a *);
#else
#define WIDE(name) name##4
#endif
#define VECTORS(name, four)                                                                        \
    template void copy(volatile name##1 *);                                                        \
    template void copy(volatile name##2 *);                                                        \
    template void copy(volatile name##3 *);                                                        \
    template void copy(volatile four *)
VECTORS(char, char4);
VECTORS(uchar, uchar4);
VECTORS(short, short4);
VECTORS(ushort, ushort4);
VECTORS(int, int4);
VECTORS(uint, uint4);
VECTORS(float, float4);
VECTORS(long, WIDE(long));
VECTORS(ulong, WIDE(ulong));
VECTORS(longlong, WIDE(longlong));
VECTORS(ulonglong, WIDE(ulonglong));
VECTORS(double, WIDE(double));
template void copy(volatile dim3 *);
