/* Scans and packs whose carries pass through many tiles, and groups of tiles. */
#include "support/recipe.h"

START_TEST(scan_groups_of_tiles) {
    for (int way = 0; way < (on_device ? 3 : 1); way++) {
        begin_case();
        recipe r = recipe_for(_i, affordable_length(2000003));
        r.manner = (manner)((_i + way) % (FILTERED + 1));
        r.layout = one_in(4) ? SHIFTED : DENSE;
        check_scan(&r);
    }
}

START_TEST(scan_many_groups) {
    enum { SUMS = TYPES_BY_EXTREMA };
    recipe r = recipe_for(SUMS + _i % TYPES, 40000003);
    r.manner = _i < TYPES ? TYPED : FILTERED;
    check_scan(&r);
}

/* More lines side by side than a GPU has threads for in its general kernel. */
START_TEST(scan_very_many_lines) {
    for (int way = 0; way < 3; way++) {
        begin_case();
        recipe r = recipe_for(TYPES_BY_EXTREMA + _i, 0);
        r.shape = (shape){3, {401, 350, 3 + 4 * way}};
        r.dim = 2;
        r.manner = PLAIN;
        r.layout = way == 1 ? HALO : DENSE;
        check_scan(&r);
    }
}

START_TEST(pack_many_groups) {
    const recipe r = recipe_for(2, on_device ? affordable_length(40000003) : 2000003);
    check_pack(&r);
}

int main(void) {
    const bool longest =
        on_device ? requested_size() != SIZE_SMALL : requested_size() == SIZE_LARGE;
    const test_entry tests[] = {{scan_groups_of_tiles, TYPES_BY_OPS},
                                {scan_many_groups, longest ? TYPES + 1 : 0},
                                {scan_very_many_lines, longest ? TYPES : 0},
                                {pack_many_groups, 1}};
    return run_tests(tests, COUNT_OF(tests));
}
