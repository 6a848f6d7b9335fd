/* taylor_green.f90 in C. The time steps that the three directions allow are
 * folded into one value, on the GPU if there is one, before the ranks combine. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <cuatom_mpi.h>

enum { N = 64, PLANE = N * N, SPEED = 3, FIELDS = 4, BINS = 10 };

static void check(cuatom_status status) {
    if (status != CUATOM_SUCCESS) {
        (void)fprintf(stderr, "%s\n", cuatom_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Stands for a solver's own kernels: fills in each direction's time step, and the speed. */
static void set_plane(double *field[FIELDS], int64_t place, int k) {
    static double plane[FIELDS][PLANE];
    const double spacing = 2 * acos(-1) / N, courant = 0.5, sound = 2, z = spacing * k;
    for (int j = 0, p = 0; j < N; j++) {
        for (int i = 0; i < N; i++, p++) {
            const double x = spacing * i, y = spacing * j;
            const double u[3] = {cos(x) * sin(y) * sin(z), -sin(x) * cos(y) * sin(z) / 4,
                                 -3 * sin(x) * sin(y) * cos(z) / 4};
            for (int d = 0; d < 3; d++)
                plane[d][p] = courant * spacing / (fabs(u[d]) + sound);
            plane[SPEED][p] = sqrt(u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
        }
    }
    for (int f = 0; f < FIELDS; f++)
        check(cuatom_copy(NULL, field[f] + place, plane[f], sizeof plane[f]));
}

int main(int argc, char **argv) {
    int rank, ranks, device, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(cuatom_mpi_set_device(NULL, &device, MPI_COMM_WORLD));

    const int first = rank * N / ranks, end = (rank + 1) * N / ranks;
    const int64_t n = (int64_t)PLANE * (end - first), size = sizeof(double);
    double *field[FIELDS], *limit, dt = INFINITY;
    for (int f = 0; f < FIELDS; f++)
        check(cuatom_allocate(NULL, CUATOM_MEMORY_AUTO, n * size, (void **)&field[f]));
    check(cuatom_allocate(NULL, CUATOM_MEMORY_AUTO, size, (void **)&limit));
    for (int k = first; k < end; k++)
        set_plane(field, (int64_t)PLANE * (k - first), k);

    int64_t owner, counts[BINS], cumulative[BINS];
    check(cuatom_copy(NULL, limit, &dt, size));
    for (int d = 0; d < 3; d++)
        check(cuatom_atomic_min_f64(NULL, field[d], n, limit));
    check(cuatom_mpi_minloc_f64(NULL, limit, 1, rank, &dt, &owner, MPI_COMM_WORLD));
    check(cuatom_mpi_histogram_f64(NULL, field[SPEED], n, 0, 1, BINS, counts, MPI_COMM_WORLD));
    check(cuatom_inclusive_scan_i64(NULL, counts, BINS, cumulative, NULL));

    if (rank == 0) {
        char name[256];
        check(cuatom_device_name(device, name, sizeof name));
        printf("Ranks: %d, back end: %s, device: %s\n", ranks,
               device == CUATOM_CPU ? "CPU" : "CUDA", name);
        printf("Time step %.15f on rank %" PRId64 "\n     speed    cells  cumulative\n", dt, owner);
        for (int bin = 0; bin < BINS; bin++)
            printf("%4.1f to%4.1f%8" PRId64 "%11.1f%%\n", (double)bin / BINS, (bin + 1.0) / BINS,
                   counts[bin], 100.0 * (double)cumulative[bin] / (N * PLANE));
    }
    for (int f = 0; f < FIELDS; f++)
        check(cuatom_free(NULL, field[f]));
    check(cuatom_free(NULL, limit));
    MPI_Finalize();
    return 0;
}
