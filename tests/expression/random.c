/* Random expressions in every call and role, against the plain evaluator. */
#include "support/recipe.h"
#include "trial.h"

START_TEST(small_arrays) {
    for (int i = 0; i < repetitions(_i == TRY_COPY ? 900 : 250); i++) {
        begin_case();
        scene *s = new_scene(random_shape(3000), 1 + (int)random_below(6), one_in(4) ? 70 : 14);
        try_family(s, _i, one_in(3));
    }
}

START_TEST(middling_arrays) {
    for (int i = 0; i < repetitions(on_device ? 16 : 6); i++) {
        begin_case();
        shape of = random_shape(200000);
        while (count_of(of) < 10000)
            of = random_shape(200000);
        try_family(new_scene(of, 1 + (int)random_below(4), 10), _i, one_in(4));
    }
}

/* Rows about as long as a warp, a batch or a tile. */
START_TEST(rows) {
    static const int64_t lengths[] = {1, 2, 3, 8, 31, 32, 33, 63, 65, 127, 256, 257, 1023, 2049};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        begin_case();
        const shape of = {3, {lengths[i], 1 + 3000 / lengths[i], 3}};
        try_family(new_scene(of, 4, 12), _i, one_in(4));
    }
}

START_TEST(large_arrays) {
    const int64_t n = affordable_length(on_device ? 2100001 : 300001);
    const shape shapes[] = {VECTOR(n), {3, {131, 127, n / 131 / 127 + 1}}, {2, {5, n / 5}}};
    try_family(new_scene(shapes[_i % 3], 2, 5), _i, false);
}

START_TEST(swapped_views) {
    static const family ordered[] = {TRY_REDUCE, TRY_EXTREMA, TRY_SCAN, TRY_PACK};
    for (int i = 0; i < repetitions(on_device ? 6 : 2); i++) {
        begin_case();
        const layout how = one_in(2) ? TRANSPOSED : SHUFFLED;
        try_family(new_scene_in(how, swapped_shape(large_count() / 2), 2, 4), ordered[_i], false);
    }
}

START_TEST(scans_of_few_interleaved_lines) {
    for (int i = 0; i < repetitions(on_device ? 16 : 3); i++) {
        begin_case();
        const int64_t width = 1 + random_size(299);
        const shape of = {2, {width, large_count() / 2 / width}};
        scene *s = new_scene_in(DENSE, of, 2, 4);
        s->dim = 1;
        try_family(s, TRY_SCAN, false);
    }
}

/* Up to 32 arrays in different layouts, and hundreds of operations. */
START_TEST(large_trees) {
    for (int i = 0; i < repetitions(8); i++) {
        begin_case();
        scene *s = new_scene(random_shape(1500), 31, 200);
        s->full_trees = true;
        try_family(s, _i, _i == TRY_COPY && one_in(2));
    }
}

START_TEST(five_large_trees) {
    for (int i = 0; i < repetitions(4); i++) {
        begin_case();
        scene *s = new_scene((shape){3, {37, 5, 9}}, 32, 220);
        s->full_trees = true;
        try_full_histogram(s);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` falls */
static int nested(tree *t, int depth, bool merges) {
    const int field = (int)random_below(t->fields->count);
    if (depth == 0)
        return power_node(t, conversion_node(t, TREE_CONVERT, CUATOM_F64, field_node(t, field)),
                          7 + 4 * (int)random_below(3));
    const int a = nested(t, depth - 1, merges), b = nested(t, depth - 1, merges);
    return merges ? operation_node(t, TREE_MERGE, a, b, nested(t, depth - 1, merges))
                  : operation_node(t, one_in(2) ? TREE_SUBTRACT : TREE_DIVIDE, a, b, -1);
}

/* Bushy trees need the most saves, and repeated subexpressions take all that are left. */
START_TEST(all_saves) {
    static tree t;
    for (int i = 0; i < repetitions(6); i++) {
        begin_case();
        scene *s = new_scene((shape){2, {70, 41}}, 32, 0);
        begin_tree(&t, &s->fields, random_bits());
        nested(&t, _i ? 4 : 6, _i);
        try_copy(s, input_of_tree(s, "from", &t));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` falls */
static int unmixed(tree *t, int depth) {
    static const tree_kind unary[] = {TREE_NEGATE, TREE_ABS, TREE_SQRT, TREE_POWER};
    static const double constants[] = {-0.0, 0.1, -3};
    const int type = t->fields->type[0], field = (int)random_below(t->fields->count);
    if (depth == 0 || one_in(5))
        return t->fields->type[field] == type ? field_node(t, field)
                                              : constant_node(t, type, PICK(constants));
    const int a = unmixed(t, depth - 1);
    if (one_in(3)) {
        const tree_kind kind = PICK(unary);
        return kind == TREE_POWER ? power_node(t, a, 2 + (int)random_below(5))
                                  : operation_node(t, kind, a, -1, -1);
    }
    const tree_kind kind = TREE_ADD + (int)random_below(TREE_SIGN - TREE_ADD + 1);
    return operation_node(t, kind, a, unmixed(t, depth - 1), -1);
}

/* Back ends have their fastest ways for these, which other random trees seldom are. */
START_TEST(one_real_type_on_long_rows) {
    static const int64_t lengths[] = {32, 33, 64, 65, 100, 341, 1030};
    static tree t;
    for (int i = 0; i < repetitions(400); i++) {
        begin_case();
        scene *s = new_scene((shape){3, {PICK(lengths), 3, 2}}, 6, 0);
        if (!is_real(s->fields.type[0]))
            continue;
        begin_tree(&t, &s->fields, random_bits());
        unmixed(&t, 4);
        try_copy(s, input_of_tree(s, "from", &t));
    }
}

START_TEST(other_memories) {
    static const cuatom_memory memories[] = {CUATOM_MEMORY_HOST, CUATOM_MEMORY_PINNED,
                                             CUATOM_MEMORY_MANAGED};
    for (int i = 0; i < repetitions(12); i++) {
        begin_case();
        input_memory = memories[i % COUNT_OF(memories)];
        try_family(new_scene(random_shape(3000), 4, 10), _i, false);
    }
}

int main(void) {
    const test_entry tests[] = {{small_arrays, TRIAL_FAMILIES},
                                {rows, TRIAL_FAMILIES},
                                {middling_arrays, TRIAL_FAMILIES},
                                {large_arrays, TRIAL_FAMILIES},
                                {swapped_views, 4},
                                {scans_of_few_interleaved_lines, 1},
                                {large_trees, TRIAL_FAMILIES},
                                {five_large_trees, 1},
                                {all_saves, 2},
                                {one_real_type_on_long_rows, 1},
                                {other_memories, on_device ? TRIAL_FAMILIES : 0}};
    return run_tests(tests, COUNT_OF(tests));
}
