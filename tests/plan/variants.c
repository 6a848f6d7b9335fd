/* Every variant of the GPU is reached, as the log shows, by a call that was sized for it, and gives
 * the CPU's result. The values are small integers, so every sum is exact. */
#include <stdlib.h>
#include <string.h>

#include "support/log.h"
#include "support/runner.h"
#include "variant_names.h"

typedef enum operation {
    SUM,
    CHECKSUM,
    EXTREMA,
    SCAN,
    PACK,
    COUNT,
    WEIGH,
    SCATTER_SUM,
    SCATTER_MAX,
    BIN_PARTICLES,
    COPY
} operation;

typedef struct sized_call {
    const char *variant, *source;
    operation operation;
    cuatom_type type;
    int64_t extent[2];
    int dim; /* from 1; 0 for the whole array */
    bool exact;
    enum { AS_STORED, SWAPPED, PER_MIDDLE } seen; /* the last parts the first dimension in two */
    int64_t cells;                                /* bins or slots */
    const char *if_computed; /* the variant for an expression, where that differs */
} sized_call;

enum { M = 1 << 20 };

static const sized_call calls[] = {
    {"reduce.dense", "dense", SUM, CUATOM_F64, {M, 1}, .if_computed = "reduce.long_lines"},
    {"reduce.checksum", "stored", CHECKSUM, CUATOM_F32, {M, 1}, .dim = 0},
    {"reduce.interleaved", "stored", SUM, CUATOM_I32, {100, 3000}, .dim = 2},
    {"reduce.tiny_lines",
     "stored",
     SUM,
     CUATOM_F32,
     {M, 3},
     .dim = 2,
     .if_computed = "reduce.interleaved"},
    {"reduce.narrow_rows", "stored", SUM, CUATOM_F64, {300, 3000}, .seen = PER_MIDDLE},
    {"reduce.tiny_lines", "stored", SUM, CUATOM_F32, {3, M}, .dim = 1},
    {"reduce.short_lines", "stored", SUM, CUATOM_F32, {200, 3000}, .dim = 1},
    {"reduce.long_lines", "stored", SUM, CUATOM_I64, {M / 4, 3}, .dim = 1},
    {"many.fields", "stored", EXTREMA, CUATOM_F32, {M, 1}, .if_computed = "many.passes"},
    {"scan.even_lines", "even", SCAN, CUATOM_F64, {M, 3}, .dim = 2, .if_computed = "scan.across"},
    {"scan.across", "stored", SCAN, CUATOM_I64, {3000, 10}, .dim = 2},
    {"scan.bundles", "stored", SCAN, CUATOM_I64, {100, 3000}, .dim = 2},
    {"scan.bundles", "stored", SCAN, CUATOM_F64, {100, 3000}, .seen = SWAPPED},
    {"scan.plain_tiles", "stored", SCAN, CUATOM_F32, {M, 1}, .if_computed = "scan.tiles"},
    {"scan.tiles", "stored", SCAN, CUATOM_I32, {100, 3000}, .dim = 1},
    {"pack.bundles", "stored", PACK, CUATOM_F64, {3000, 100}, .seen = SWAPPED},
    {"pack.tiles", "stored", PACK, CUATOM_F32, {M, 1}, .dim = 0},
    {"histogram.few_plain",
     "dense",
     COUNT,
     CUATOM_F64,
     {M, 1},
     .cells = 64,
     .if_computed = "histogram.counts"},
    {"histogram.plain",
     "dense",
     COUNT,
     CUATOM_F32,
     {M, 1},
     .cells = 8192,
     .if_computed = "histogram.counts"},
    {"histogram.narrow_plain",
     "dense",
     COUNT,
     CUATOM_F64,
     {M, 40},
     .cells = INT64_C(10) * M,
     .if_computed = "histogram.counts"},
    {"histogram.few_plain",
     "dense",
     COUNT,
     CUATOM_I32,
     {M, 1},
     .cells = 64,
     .if_computed = "histogram.counts"},
    {"histogram.counts", "stored", COUNT, CUATOM_I64, {M, 1}, .cells = 64},
    {"histogram.weights", "stored", WEIGH, CUATOM_F64, {M, 1}, .cells = 64},
    {"histogram.exact_weights", "stored", WEIGH, CUATOM_F32, {M, 1}, .cells = 64, .exact = true},
    {"scatter.exact_sums", "stored", SCATTER_SUM, CUATOM_F64, {M, 1}, .cells = 64, .exact = true},
    {"scatter.best", "stored", SCATTER_MAX, CUATOM_I32, {M, 1}, .cells = 64},
    {"scatter.direct_sums", "stored", SCATTER_SUM, CUATOM_F64, {M, 1}, .cells = 64},
    {"scatter.wide_sums", "stored", SCATTER_SUM, CUATOM_I64, {M, 1}, .cells = 64},
    {"scatter.hashed_sums", "stored", SCATTER_SUM, CUATOM_F32, {5000, 1}, .cells = M},
    {"particles.radix", "stored", BIN_PARTICLES, CUATOM_I32, {M, 1}, .cells = 1000},
    {"copy.bundles", "stored", COPY, CUATOM_F32, {1000, 1000}, .if_computed = "copy.strips"},
    {"copy.strips", "stored", COPY, CUATOM_F32, {3, 1000}, .dim = 0},
};

static int64_t count_of_call(const sized_call *call) {
    return call->extent[0] * call->extent[1];
}

static int64_t result_bytes(const sized_call *call) {
    return 8 * (call->cells > 0 && call->operation != BIN_PARTICLES ? call->cells
                                                                    : count_of_call(call));
}

/* The values of `formula` for i = 0, 1, ..., as the call's type or as slots. */
static cuatom_view filled(const sized_call *call, cuatom_memory memory, cuatom_type type,
                          const char *formula) {
    const int64_t n = count_of_call(call);
    int32_t *places = malloc((size_t)n * sizeof *places);
    for (int64_t i = 0; i < n; i++)
        places[i] = (int32_t)i;
    void *data = NULL;
    cuatom_expression *values = NULL;
    const cuatom_view i = cuatom_view_array(places, CUATOM_I32, 2, call->extent);
    REQUIRE_SUCCESS(cuatom_allocate(NULL, memory, 8 * n, &data));
    REQUIRE_SUCCESS(cuatom_expression_create(formula, 1, (const char *[]){"i"}, &i, &values));
    const cuatom_view to = cuatom_view_array(data, type, 2, call->extent),
                      from = cuatom_expression_view(values);
    REQUIRE_SUCCESS(cuatom_copy_view(NULL, &to, &from));
    EXPECT_SUCCESS(cuatom_expression_destroy(values));
    free(places);
    return to;
}

enum { NARROW_ROW = 3 };

static cuatom_view as_seen(const sized_call *call, cuatom_view x) {
    const int64_t parted[] = {NARROW_ROW, x.extent[0] / NARROW_ROW, x.extent[1]};
    if (call->seen == SWAPPED) {
        x.stride[1] = x.stride[0];
        x.stride[0] *= x.extent[1];
    }
    return call->seen == PER_MIDDLE ? cuatom_view_array(x.data, call->type, 3, parted) : x;
}

static cuatom_status make_call(const sized_call *call, const cuatom_view *x,
                               const cuatom_view *slot, void *out) {
    cuatom_options options = CUATOM_OPTIONS_INIT;
    options.flags = call->dim ? CUATOM_ALONG_DIM : 0;
    options.dim = call->dim ? call->dim - 1 : 0;
    cuatom_axis axis = CUATOM_AXIS_INIT;
    axis.bins = call->cells;
    axis.hi = 8;
    const int64_t n = count_of_call(call);
    cuatom_view result = cuatom_view_array(out, call->type, 2, call->extent);
    switch (call->operation) {
    case SUM:
        result = call->dim ? cuatom_view_vector(out, call->type, call->extent[2 - call->dim])
                           : cuatom_view_scalar(out, call->type);
        if (call->seen == PER_MIDDLE) {
            options.flags = CUATOM_PER_DIM;
            options.dim = 1;
            result = cuatom_view_vector(out, call->type, call->extent[0] / NARROW_ROW);
        }
        return cuatom_reduce(NULL, CUATOM_OP_SUM, x, &options, &result, NULL);
    case CHECKSUM:
        return cuatom_checksum(NULL, x, NULL, out);
    case EXTREMA:
        return cuatom_extrema(NULL, 1, x, NULL, out);
    case SCAN:
        return cuatom_scan(NULL, CUATOM_OP_SUM, x, &options, &result, NULL);
    case PACK:
        options.flags = CUATOM_ABOVE;
        options.lower = 3;
        result = cuatom_view_vector(out, call->type, n);
        return cuatom_pack(NULL, x, &options, &result, NULL, NULL);
    case COUNT:
    case WEIGH:
        options.weights = call->operation == WEIGH ? x : NULL;
        result = cuatom_view_vector(out, options.weights ? CUATOM_F64 : CUATOM_I64, call->cells);
        return cuatom_histogram(NULL, 1, x, &axis, &options, &result);
    case SCATTER_SUM:
    case SCATTER_MAX:
        result = cuatom_view_vector(out, call->type, call->cells);
        return cuatom_scatter(NULL, call->operation == SCATTER_SUM ? CUATOM_OP_SUM : CUATOM_OP_MAX,
                              x, slot, NULL, &result, NULL);
    case BIN_PARTICLES:
        result = cuatom_view_vector(out, CUATOM_I32, n);
        return cuatom_bin_particles(NULL, x, call->cells, NULL, NULL, NULL, &result);
    case COPY:
        result.stride[1] = result.stride[0];
        result.stride[0] *= call->extent[1];
        return cuatom_copy_view(NULL, &result, x);
    }
    abandon_test();
}

/* Gives the result, for the caller to free. */
static void *result_in(const sized_call *call, cuatom_memory memory, bool computed,
                       log_entry *log) {
    const int64_t bytes = result_bytes(call);
    const cuatom_view x = as_seen(call, filled(call, memory, call->type, "i - i/7*7"));
    const cuatom_view slot = filled(call, memory, CUATOM_I32, "i - i/61*61");
    void *out = NULL, *result = calloc((size_t)bytes, 1);
    cuatom_expression *same = NULL;
    REQUIRE_SUCCESS(cuatom_expression_create("2*x - x", 1, (const char *[]){"x"}, &x, &same));
    const cuatom_view input = computed ? cuatom_expression_view(same) : x;
    REQUIRE_SUCCESS(cuatom_allocate(NULL, memory, bytes, &out));
    REQUIRE_SUCCESS(cuatom_copy(NULL, out, result, bytes));
    begin_log();
    REQUIRE_SUCCESS(cuatom_set_exact(NULL, call->exact));
    const cuatom_status status = make_call(call, &input, &slot, out);
    *log = read_log();
    end_log();
    EXPECT_SUCCESS(status);
    REQUIRE_SUCCESS(cuatom_copy(NULL, result, out, bytes));
    EXPECT_SUCCESS(cuatom_expression_destroy(same));
    void *const addresses[] = {x.data, slot.data, out};
    for (int k = 0; k < COUNT_OF(addresses); k++)
        EXPECT_SUCCESS(cuatom_free(NULL, addresses[k]));
    return result;
}

START_TEST(sized_calls_reach_their_variants) {
    for (int c = 0; c < COUNT_OF(calls); c++) {
        const sized_call *call = &calls[c];
        log_entry log;
        void *right = result_in(call, CUATOM_MEMORY_HOST, false, &log);
        for (int computed = 0; computed < 2; computed++) {
            begin_case();
            void *got = result_in(call, CUATOM_MEMORY_DEVICE, computed, &log);
            describe("sized for %s: %s", call->variant, log.line);
            EXPECT(strcmp(log.variant,
                          computed && call->if_computed ? call->if_computed : call->variant) == 0);
            EXPECT(strcmp(log.source, computed ? "computed" : call->source) == 0);
            EXPECT(memcmp(got, right, (size_t)result_bytes(call)) == 0);
            free(got);
        }
        free(right);
    }
}

static void expect_a_call_for(const char *variant) {
    for (int c = 0; c < COUNT_OF(calls); c++)
        if (strcmp(calls[c].variant, variant) == 0 ||
            (calls[c].if_computed && strcmp(calls[c].if_computed, variant) == 0))
            return;
    fail_case("no call is sized for %s", variant);
}

START_TEST(every_variant_has_a_call) {
    for_each_variant_name(expect_a_call_for);
}

int main(void) {
    const test_entry tests[] = {{sized_calls_reach_their_variants, 1},
                                {every_variant_has_a_call, 1}};
    return run_tests(tests, COUNT_OF(tests));
}
