/* Exact mode on the caller's stream and in CUDA graphs, where it cannot stop to look at the data.
 */
#include "support/lane.h"
#include "support/oracle.h"

static case_check *const checks[] = {check_reduce, check_per_dim, check_scan, check_scatter,
                                     check_histogram};

static void check_family(int family, bool in_graphs) {
    exact_oracle = &mpfr_oracle;
    call_on_a_lane(in_graphs);
    for (int type = 0; type < REAL_TYPES; type++) {
        sweep_sections(REAL_SUMS + type, checks[family], in_graphs ? 25 : 8);
        begin_case();
        const recipe r = recipe_for(REAL_SUMS + type, affordable_length(200001));
        checks[family](&r);
    }
}

START_TEST(exact_calls_on_a_stream) {
    check_family(_i, false);
}

START_TEST(exact_calls_in_a_graph) {
    check_family(_i, true);
}

int main(void) {
    const test_entry tests[] = {{exact_calls_on_a_stream, COUNT_OF(checks)},
                                {exact_calls_in_a_graph, COUNT_OF(checks)}};
    return run_tests(tests, COUNT_OF(tests));
}
