/* count, any, all, norm2, dot_product, findloc, CUATOM_BACK and scalar masks, at random. */
#include "intrinsic.h"
#include "support/oracle.h"

static void try_shape(shape of, int fields, int tree_size, intrinsic which) {
    begin_case();
    exact_oracle = &mpfr_oracle;
    scene *s = new_scene(of, fields, tree_size);
    s->full_trees = tree_size > 100;
    try_intrinsic(s, which);
}

START_TEST(small_arrays) {
    for (int i = 0; i < repetitions(300); i++)
        try_shape(random_shape(one_in(3) ? 12 : 1500), 1 + (int)random_below(4), 8, _i);
}

START_TEST(large_arrays) {
    const int64_t n = affordable_length(on_device ? 1000003 : 150001);
    const shape shapes[] = {VECTOR(n), {3, {131, 27, n / 131 / 27 + 1}}, {2, {5, n / 5}}};
    try_shape(PICK(shapes), 1, 2, _i);
}

/* Each input has up to 32 arrays and hundreds of operations, before the call adds its own. */
START_TEST(large_trees) {
    for (int i = 0; i < repetitions(5); i++)
        try_shape(random_shape(300), 32, 220, _i);
}

START_TEST(locations_in_swapped_views) {
    exact_oracle = &mpfr_oracle;
    for (int i = 0; i < repetitions(100); i++) {
        const bool large = i >= (on_device ? 92 : 98);
        begin_case();
        const shape of = swapped_shape(large ? large_count() : random_size(5000));
        try_intrinsic(
            new_scene_in(one_in(2) ? TRANSPOSED : SHUFFLED, of, large ? 1 : 3, large ? 2 : 6),
            FINDLOC + _i);
    }
}

int main(void) {
    const test_entry tests[] = {{small_arrays, INTRINSICS},
                                {large_arrays, INTRINSICS},
                                {large_trees, INTRINSICS},
                                {locations_in_swapped_views, INTRINSICS - FINDLOC}};
    return run_tests(tests, COUNT_OF(tests));
}
