/* Scatters into 1 to 2^20 slots. */
#include "support/recipe.h"

START_TEST(scatter_vectors) {
    sweep_lengths(_i, check_scatter, TYPED);
}

START_TEST(scatter_sections) {
    sweep_sections(_i, check_scatter, 120);
}

START_TEST(scatter_into_tables) {
    static const int64_t slots[] = {0, 1, 2, 32, 1024, 6000, 12500, 28000, 57000, 70000, 1 << 20};
    for (int k = 0; k < COUNT_OF(slots); k++) {
        begin_case();
        recipe r = recipe_for(_i, affordable_length(on_device ? 700001 : 50001));
        r.manner = (manner)random_below(FILTERED + 1);
        r.layout = one_in(4) ? SHIFTED : DENSE;
        if (requested_size() == SIZE_SMALL ? one_in(4)
                                           : on_device || k + 1 < COUNT_OF(slots) || _i % 5 == 0)
            check_slots(&r, slots[k]);
    }
}

START_TEST(other_memories) {
    sweep_memories(_i, check_scatter);
}

int main(void) {
    const test_entry tests[] = {{scatter_vectors, TYPES_BY_OPS},
                                {scatter_sections, TYPES_BY_OPS},
                                {scatter_into_tables, TYPES_BY_OPS},
                                {other_memories, on_device ? TYPES_BY_OPS : 0}};
    return run_tests(tests, COUNT_OF(tests));
}
