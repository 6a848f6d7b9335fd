/* Exact mode, where the answer is known. */
#include <float.h>

#include "harness.h"

/* This rank's even share of a list. */
static const double *share(const double *list, int64_t count, int64_t *first, int64_t *n) {
    *first = count * rank / ranks;
    *n = count * (rank + 1) / ranks - *first;
    return upload(list + *first, (size_t)*n * sizeof *list);
}

static double sum_of(const double *list, int64_t count) {
    int64_t first, n;
    const double *x = share(list, count, &first, &n);
    double sum;
    OK(cuatom_mpi_sum_f64(NULL, x, n, &sum, comm));
    return sum;
}

static void check_sums(void) {
    double numacc4[1001] = {10000000.2};
    for (int i = 1; i < COUNT_OF(numacc4); i++)
        numacc4[i] = i % 2 ? 10000000.1 : 10000000.3;
    EXPECT(sum_of(numacc4, COUNT_OF(numacc4)) == 10010000200.2); /* 1001 times the mean */
    EXPECT(sum_of((double[]){DBL_MAX, DBL_MAX, 0x1p-1074, -DBL_MAX, -DBL_MAX}, 5) == 0x1p-1074);
    EXPECT(sum_of((double[]){0x1p53, 1, 0x1p-1000}, 3) == 0x1p53 + 2);
    EXPECT(!signbit(sum_of((double[]){-0.0, -0.0}, 2)));
}

static void check_scan(void) {
    const double wanted[] = {0x1p53, 0x1p53, 0x1p53 + 2, 0x1p53 + 2};
    double got[4], total;
    int64_t first, n;
    double *x = (double *)share((double[]){0x1p53, 1, 1, 0}, 4, &first, &n);
    OK(cuatom_mpi_inclusive_scan_f64(NULL, x, n, x, &total, comm));
    download(got, x, (size_t)n * sizeof *x);
    EXPECT(total == wanted[3] && same_bytes(got, wanted + first, (size_t)n * sizeof *x));
}

/* What the bin held, 1, is rounded with the rest. */
static void check_weights(void) {
    int64_t first, n;
    const double *x = share((double[]){1e16, 0x1p53, 1, -1e16}, 4, &first, &n);
    const cuatom_view samples = cuatom_view_vector(x, CUATOM_F64, n);
    double weight = 1;
    const cuatom_view counts = cuatom_view_vector(&weight, CUATOM_F64, 1);
    const cuatom_axis axis = {sizeof axis, CUATOM_BINS_EVEN_AUTO, .bins = 1};
    const cuatom_options options = {sizeof options, CUATOM_ACCUMULATE, .weights = &samples};
    OK(cuatom_mpi_histogram(NULL, 1, &samples, &axis, &options, &counts, comm));
    EXPECT(weight == 0x1p53 + 2);
}

static void check_scalars(bool in_halves) {
    const double mine = rank == 0 ? 0x1p80 : rank == ranks - 1 ? -0x1p80 : 1;
    cuatom_mpi_scalar scalar[] = {{rank, CUATOM_OP_MAX, 0, 0}, {mine, CUATOM_OP_SUM, 0, rank}};
    cuatom_mpi_extras extras = {sizeof extras, 2, scalar, 0, 0};
    if (in_halves) {
        cuatom_mpi_request *request;
        OK(cuatom_mpi_extrema_start(NULL, 0, NULL, NULL, NULL, &extras, &request, comm));
        REFUSED(cuatom_mpi_extrema_wait(NULL, &request, 0, NULL, rank ? &extras : NULL),
                "rank 0: there are 0 scalars");
        OK(cuatom_mpi_extrema_start(NULL, 0, NULL, NULL, NULL, &extras, &request, comm));
        OK(cuatom_mpi_extrema_wait(NULL, &request, 0, NULL, &extras));
    } else {
        OK(cuatom_mpi_extrema(NULL, 0, NULL, NULL, NULL, NULL, &extras, comm));
    }
    EXPECT(scalar[0].value == ranks - 1 && scalar[1].value == (ranks > 1 ? ranks - 2 : mine));
}

void test_exact_known(void) {
    OK(cuatom_set_exact(NULL, 1));
    check_sums();
    check_scan();
    check_weights();
    check_scalars(false);
    check_scalars(true);
}

void test_exact_disagreement(void) {
    if (ranks == 1)
        return;
    const int last = ranks - 1;
    double sum;
    cuatom_mpi_scalar scalar = {1, CUATOM_OP_SUM, 0, 0};
    cuatom_mpi_extras extras = {sizeof extras, 1, &scalar, 0, 0};
    cuatom_mpi_request *request[2];
    OK(cuatom_set_exact(NULL, rank == last));
    REFUSED(cuatom_mpi_sum_f64(NULL, NULL, 0, &sum, comm),
            "exact mode differs between ranks: 0 on rank 0, 1 on rank %d", last);
    REFUSED(cuatom_mpi_inclusive_scan_f64(NULL, NULL, 0, NULL, &sum, comm), "exact mode differs");
    REFUSED(cuatom_mpi_extrema(NULL, 0, NULL, NULL, NULL, NULL, &extras, comm), "exact mode");
    OK(cuatom_mpi_extrema_start(NULL, 0, NULL, NULL, NULL, &extras, request, comm));
    REFUSED(cuatom_mpi_extrema_wait(NULL, request, 0, NULL, &extras), "exact mode");

    /* Waiting in different orders must not mix two requests' sums. */
    OK(cuatom_set_exact(NULL, 1));
    for (int r = 0; r < 2; r++) {
        scalar.value = r;
        OK(cuatom_mpi_extrema_start(NULL, 0, NULL, NULL, NULL, &extras, &request[r], comm));
    }
    for (int r = 0; r < 2; r++)
        REFUSED(cuatom_mpi_extrema_wait(NULL, &request[r ^ (rank == last)], 0, NULL, &extras),
                "the request differs");
}
