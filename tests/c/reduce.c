/* Reductions of whole arrays: minima, maxima, sums, checksums, atomics and one-pass extrema. */
#include "support/recipe.h"

START_TEST(reduce_vectors) {
    sweep_lengths(_i, check_reduce, TYPED);
}

START_TEST(reduce_rows) {
    sweep_rows(_i, check_reduce);
}

START_TEST(reduce_long_vectors) {
    recipe r = recipe_for(_i, affordable_length(on_device ? 9000001 : 600001));
    r.layout = one_in(2) ? DENSE : SHIFTED;
    check_reduce(&r);
}

START_TEST(checksums) {
    sweep_lengths(_i, check_checksum, PLAIN);
    sweep_rows(_i, check_checksum);
    sweep_sections(_i, check_checksum, 60);
}

START_TEST(atomics) {
    sweep_lengths(_i, check_atomic, TYPED);
    sweep_sections(_i, check_atomic, 40);
}

START_TEST(extrema_of_one_field) {
    sweep_lengths(_i, check_extrema, PLAIN);
    sweep_rows(_i, check_extrema);
    sweep_sections(_i, check_extrema, 100);
}

START_TEST(extrema_of_many_fields) {
    enum { MOST = 150 };
    const int fields = _i < 40 ? _i + 1 : MOST;
    const bool alike = one_in(3);
    recipe recipes[MOST];
    for (int f = 0; f < fields; f++) {
        recipes[f] =
            random_recipe((int)random_below(TYPES), f % 16 ? 5000 : affordable_length(200000));
        if (alike)
            recipes[f] =
                (recipe){CUATOM_F64, CUATOM_OP_MIN, {3, {20, 16, 9}}, HALO, PLAIN, NO_DIM, false};
    }
    check_fields(recipes, fields);
}

START_TEST(extrema_of_no_fields) {
    check_fields(NULL, 0);
}

START_TEST(other_memories) {
    sweep_memories(_i, check_reduce);
    sweep_memories(_i % TYPES_BY_EXTREMA, check_atomic);
    sweep_memories(_i, check_extrema);
}

int main(void) {
    const test_entry tests[] = {{reduce_vectors, TYPES_BY_OPS},
                                {reduce_rows, TYPES_BY_OPS},
                                {reduce_long_vectors, TYPES_BY_OPS},
                                {atomics, TYPES_BY_EXTREMA},
                                {extrema_of_one_field, TYPES},
                                {extrema_of_many_fields, 41},
                                {extrema_of_no_fields, 1},
                                {checksums, TYPES},
                                {other_memories, on_device ? TYPES_BY_OPS : 0}};
    return run_tests(tests, COUNT_OF(tests));
}
