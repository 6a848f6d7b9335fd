/* A driver that has failed or shut down cannot say where an address lies. This program is linked
 * under the driver's name, so the library asks it instead. */
#include <string.h>
#include <sys/mman.h>

#include "support/call.h"

enum { NOT_INITIALIZED = 3, DEINITIALIZED = 4, NO_DEVICE = 100, ILLEGAL_ADDRESS = 700 };

static int error = NOT_INITIALIZED, queries;

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uint64_t address);

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uint64_t address) {
    (void)count, (void)attributes, (void)values, (void)address;
    queries++;
    return error;
}

static void expect_host_data_to_work(void) {
    const double x[] = {3, 1, 2};
    double min = 0;
    EXPECT_SUCCESS(cuatom_min_f64(NULL, x, 3, &min));
    EXPECT(min == 1 && queries > 0);
}

START_TEST(a_driver_that_never_started_leaves_the_host) {
    error = _i ? NO_DEVICE : NOT_INITIALIZED;
    expect_host_data_to_work();
}

START_TEST(device_addresses_are_not_read) {
    error = _i ? ILLEGAL_ADDRESS : DEINITIALIZED;
    /* To the host, device memory is a range that it has no access to. */
    double *gone = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), host[] = {5, 7};
    ck_assert_ptr_ne(gone, MAP_FAILED);
    const cuatom_view x = cuatom_view_vector(host, CUATOM_F64, 2);
    const cuatom_view start = cuatom_view_scalar(gone, CUATOM_F64);
    const cuatom_options options = {.size = sizeof options, .start = &start};
    int device = 0;
    EXPECT_STATUS(cuatom_min_f64(NULL, gone, 2, host), CUATOM_ERROR_DEVICE);
    EXPECT(strstr(cuatom_error_message(), "x is out of reach"));
    EXPECT_STATUS(cuatom_min_f64(NULL, host, 2, gone), CUATOM_ERROR_DEVICE);
    EXPECT_STATUS(cuatom_scan(NULL, CUATOM_OP_SUM, &x, &options, &x, NULL), CUATOM_ERROR_DEVICE);
    EXPECT_STATUS(cuatom_copy(NULL, host, gone, 8), CUATOM_ERROR_DEVICE);
    EXPECT_STATUS(cuatom_copy(NULL, gone, host, 8), CUATOM_ERROR_DEVICE);
    EXPECT_STATUS(cuatom_device_of(NULL, gone, &device), CUATOM_ERROR_DEVICE);
    EXPECT_SUCCESS(cuatom_free(NULL, gone));
    EXPECT(host[0] == 5 && host[1] == 7);
    expect_host_data_to_work();
}

int main(void) {
    const test_entry tests[] = {{a_driver_that_never_started_leaves_the_host, 2},
                                {device_addresses_are_not_read, 2}};
    return run_tests(tests, COUNT_OF(tests));
}
