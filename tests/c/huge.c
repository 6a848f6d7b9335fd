/* More than 2^32 elements. Rows that overlap make that many out of a few; real
 * arrays of that length need CUATOM_TEST_SIZE=large and a GPU with 18 GB. */
#include "support/recipe.h"

#define BEYOND_31_BITS ((INT64_C(1) << 31) + 5)
#define BEYOND_32_BITS ((INT64_C(1) << 32) + 3)

enum { WIDTH = 1 << 14, ROWS = (1 << 18) + 2 };

/* Each row starts one element after the last. All are ones but the very last, a zero. */
static cuatom_view sliding_rows(void) {
    array *x = new_vector("x", CUATOM_I32, WIDTH + ROWS - 1);
    fill_constant(x, integer(1));
    x->value[x->count - 1] = integer(0);
    store(x);
    cuatom_view rows = cuatom_view_array(data_of(x), CUATOM_I32, 2, (int64_t[]){WIDTH, ROWS});
    rows.stride[1] = rows.stride[0];
    return rows;
}

START_TEST(sliding_rows_are_counted_in_64_bits) {
    const double n = (double)WIDTH * ROWS;
    const cuatom_view x = sliding_rows();
    cuatom_options zeros = CUATOM_OPTIONS_INIT;
    zeros.flags = CUATOM_AT_MOST;
    cuatom_axis keys = CUATOM_AXIS_INIT;
    keys.binning = CUATOM_BINS_KEYS;
    keys.bins = 2;
    const array *result = _i == 2 ? OUTPUT(CUATOM_I64, 1, n - 1) : OUTPUT(CUATOM_I64, n - 1);
    cuatom_context *ctx = begin_call();
    cuatom_status status;
    if (_i == 0)
        status = cuatom_reduce(ctx, CUATOM_OP_MIN, &x, NULL, NULL, &result->view);
    else if (_i == 1)
        status = cuatom_reduce(ctx, CUATOM_OP_SUM, &x, NULL, &result->view, NULL);
    else if (_i == 2)
        status = cuatom_histogram(ctx, 1, &x, &keys, NULL, &result->view);
    else
        status = cuatom_pack(ctx, &x, &zeros, NULL, &result->view, NULL);
    end_call(status, CUATOM_SUCCESS);
}

START_TEST(sliding_rows_have_extrema) {
    const cuatom_view x = sliding_rows();
    cuatom_extrema_record record;
    upload_arrays();
    REQUIRE_SUCCESS(cuatom_extrema(NULL, 1, &x, NULL, &record));
    ck_assert_int_eq(record.count, (int64_t)WIDTH * ROWS);
    ck_assert_int_eq(record.min.index, record.count - 1);
    ck_assert_int_eq(record.min.subscript[1], ROWS - 1);
    ck_assert_int_eq(record.max.index, 0);
}

/* ---- Real arrays ---- */

static int32_t *allocation;

static void put(int32_t *x, int64_t i, int32_t value) {
    REQUIRE_SUCCESS(cuatom_copy(NULL, x + i, &value, sizeof value));
}

static int32_t get(const int32_t *x, int64_t i) {
    int32_t value = 0;
    REQUIRE_SUCCESS(cuatom_copy(NULL, &value, x + i, sizeof value));
    return value;
}

static int32_t *ones(void) {
    const int64_t n = BEYOND_32_BITS;
    void *address = allocation;
    if (!address)
        REQUIRE_SUCCESS(cuatom_allocate(NULL, input_memory, 4 * n, &address));
    allocation = address;
    put(allocation, 0, 1);
    for (int64_t done = 1; done < n; done *= 2)
        REQUIRE_SUCCESS(
            cuatom_copy(NULL, allocation + done, allocation, 4 * (2 * done < n ? done : n - done)));
    return allocation;
}

START_TEST(long_arrays_are_reduced) {
    const int64_t places[] = {BEYOND_32_BITS - 1, BEYOND_31_BITS};
    int32_t *x = ones(), min = 1;
    int64_t index = 0;
    for (int k = 0; k < COUNT_OF(places); k++) {
        put(x, places[k], 0);
        REQUIRE_SUCCESS(cuatom_minloc_i32(NULL, x, BEYOND_32_BITS, &min, &index));
        ck_assert_int_eq(min, 0);
        ck_assert_int_eq(index, places[k]);
    }
    const cuatom_view all = cuatom_view_vector(x, CUATOM_I32, BEYOND_32_BITS);
    int64_t sum = 0;
    const cuatom_view wide = cuatom_view_scalar(&sum, CUATOM_I64);
    REQUIRE_SUCCESS(cuatom_reduce(NULL, CUATOM_OP_SUM, &all, NULL, &wide, NULL));
    ck_assert_int_eq(sum, BEYOND_32_BITS - 2);

    cuatom_options zeros = CUATOM_OPTIONS_INIT;
    zeros.flags = CUATOM_AT_MOST;
    const array *list = OUTPUT(CUATOM_I64, (double)places[1], (double)places[0]);
    end_call(cuatom_pack(begin_call(), &all, &zeros, NULL, &list->view, NULL), CUATOM_SUCCESS);
}

START_TEST(equal_samples_are_all_counted) {
    static const int64_t bin_counts[] = {2, 30000, 100000, 400000, 3000000};
    const int32_t *x = ones();
    for (int k = 0; k < COUNT_OF(bin_counts); k++) {
        begin_case();
        array *counts = new_vector("counts", CUATOM_I64, bin_counts[k]);
        for (int64_t bin = 0; bin < counts->count; bin++)
            wanted(counts)[bin] = integer(bin == 1 ? BEYOND_32_BITS : 0);
        end_call(
            cuatom_bincount_i32(begin_call(), x, BEYOND_32_BITS, counts->count, data_of(counts)),
            CUATOM_SUCCESS);
    }
}

START_TEST(long_arrays_are_scattered) {
    int32_t *x = ones();
    put(x, BEYOND_32_BITS - 1, 2);
    array *table = INPUT(CUATOM_I32, 0, 0, 0);
    wanted(table)[1] = table->value[2] = integer(2); /* 2^32 + 2 wraps */
    end_call(cuatom_scatter_add_i32(begin_call(), x, x, BEYOND_32_BITS, data_of(table), 3),
             CUATOM_SUCCESS);
}

START_TEST(long_arrays_are_scanned) {
    int32_t *x = ones();
    int64_t total = 0;
    const cuatom_view all = cuatom_view_vector(x, CUATOM_I32, BEYOND_32_BITS);
    const cuatom_view wide = cuatom_view_scalar(&total, CUATOM_I64);
    REQUIRE_SUCCESS(cuatom_scan(NULL, CUATOM_OP_SUM, &all, NULL, &all, &wide));
    ck_assert_int_eq(total, BEYOND_32_BITS);
    for (int k = 0; k < 1000; k++) {
        const int64_t i = k < 8 ? BEYOND_32_BITS - 1 - k : random_below(BEYOND_32_BITS);
        ck_assert_int_eq(get(x, i), (int32_t)(i + 1));
    }
}

int main(void) {
    const test_size size = requested_size();
    const bool real_arrays = on_device && size == SIZE_LARGE;
    /* Each takes the CPU seconds. */
    const int sliding = size == SIZE_LARGE || (on_device && size == SIZE_NORMAL) ? 4 : 1;
    if (size == SIZE_SMALL)
        return skip_tests("nothing here is small");
    const test_entry tests[] = {{sliding_rows_are_counted_in_64_bits, sliding},
                                {sliding_rows_have_extrema, sliding > 1},
                                {long_arrays_are_reduced, real_arrays},
                                {equal_samples_are_all_counted, real_arrays},
                                {long_arrays_are_scattered, real_arrays},
                                {long_arrays_are_scanned, real_arrays}};
    return run_tests(tests, COUNT_OF(tests));
}
