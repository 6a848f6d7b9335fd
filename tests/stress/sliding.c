/* More than 2^32 elements in little memory: rows that overlap make that many out of a few. */
#include "support/recipe.h"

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

int main(void) {
    const test_size size = requested_size();
    /* Each takes the CPU seconds. */
    const int sliding = size == SIZE_LARGE || on_device ? 4 : 1;
    if (size == SIZE_SMALL)
        return skip_tests("nothing here is small");
    const test_entry tests[] = {{sliding_rows_are_counted_in_64_bits, sliding},
                                {sliding_rows_have_extrema, sliding > 1}};
    return run_tests(tests, COUNT_OF(tests));
}
