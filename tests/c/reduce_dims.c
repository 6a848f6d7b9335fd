/* Reductions of sections, along a dimension and for each of its subscripts. */
#include "support/recipe.h"

START_TEST(reduce_sections) {
    sweep_sections(_i, check_reduce, 250);
}

START_TEST(per_dim_sections) {
    sweep_sections(_i, check_per_dim, 100);
}

START_TEST(along_dim_lines) {
    sweep_lines(_i, check_reduce);
}

START_TEST(per_dim_lines) {
    sweep_lines(_i, check_per_dim);
}

int main(void) {
    const test_entry tests[] = {{reduce_sections, TYPES_BY_OPS},
                                {per_dim_sections, TYPES_BY_OPS},
                                {along_dim_lines, TYPES_BY_OPS},
                                {per_dim_lines, TYPES_BY_OPS}};
    return run_tests(tests, COUNT_OF(tests));
}
