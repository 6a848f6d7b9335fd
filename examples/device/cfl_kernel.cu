/* A CFL limit in one kernel: the physics is fused into the reduction, so no array
 * of time steps is ever stored. cfl.f90 calls it. */
#include <cmath>
#include <cstdint>

#include <cuatom_device.cuh>

struct Grid {
    int cells[3];
    int halo;
    double spacing[3];
};

static __global__ void lower_limit(Grid grid, const double *u, const double *v, const double *w,
                                   const double *c, double courant, double *limit,
                                   int64_t *broken) {
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    const int j = int(blockIdx.y * blockDim.y + threadIdx.y);
    const int k = int(blockIdx.z * blockDim.z + threadIdx.z);

    double dt = INFINITY;
    if (i < grid.cells[0] && j < grid.cells[1] && k < grid.cells[2]) {
        const long long row = grid.cells[0] + 2 * grid.halo, rows = grid.cells[1] + 2 * grid.halo;
        const long long at = i + grid.halo + row * (j + grid.halo + rows * (k + grid.halo));
        dt = courant /
             ((fabs(u[at]) + c[at]) / grid.spacing[0] + (fabs(v[at]) + c[at]) / grid.spacing[1] +
              (fabs(w[at]) + c[at]) / grid.spacing[2]);
    }
    /* The minimum skips NaN, so a solver has to count such cells to learn of them. */
    if (isnan(dt))
        cuatom::atomic_store_add(broken, 1);
    cuatom::block_atomic_min(limit, dt);
}

/* Enqueues on the default stream and returns a cudaError_t. Only `grid` is in host memory. */
extern "C" int lower_cfl_limit(const Grid *grid, const double *u, const double *v, const double *w,
                               const double *c, double courant, double *limit, int64_t *broken) {
    const dim3 block(32, 4, 2);
    const dim3 blocks((grid->cells[0] + block.x - 1) / block.x,
                      (grid->cells[1] + block.y - 1) / block.y,
                      (grid->cells[2] + block.z - 1) / block.z);
    lower_limit<<<blocks, block>>>(*grid, u, v, w, c, courant, limit, broken);
    return cudaGetLastError();
}
