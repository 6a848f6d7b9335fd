/* What the manual's CUDA fragments take for granted. */
#include <cuatom.h>
#include <cuatom_device.cuh>

__global__ void advance(double *limit, int64_t n, const double *dt);

#define IN_KERNEL __global__ void fragment(int i, int j, int n, float x, float y)
#define ON_HOST                                                                                    \
    void fragment(cudaStream_t stream, double *limit, int64_t n, double *dt, int blocks,           \
                  int threads, int steps)
