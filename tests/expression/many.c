/* cuatom_reduce_many and accumulators at random, against the plain evaluator and MPFR. */
#include <string.h>

#include "boxes.h"
#include "support/log.h"
#include "support/oracle.h"

static int random_per(shape s) {
    return s.rank > 0 && one_in(2) ? (int)random_below(s.rank) : NO_DIM;
}

static void next_inquiry(void) {
    begin_case();
    exact_oracle = &mpfr_oracle;
}

START_TEST(expressions_with_parts_in_common) {
    for (int i = 0; i < repetitions(300); i++) {
        next_inquiry();
        scene *s = new_scene(random_shape(one_in(10) ? 20000 : 1200), 1 + (int)random_below(6),
                             one_in(5) ? 40 : 8);
        check_inquiry(
            inquiry_of_scene(s, random_per(s->shape), 1 + (int)random_below(9), one_in(3)));
    }
}

START_TEST(swapped_views) {
    for (int i = 0; i < repetitions(100); i++) {
        const bool large = i >= (on_device ? 92 : 98);
        next_inquiry();
        const shape of = swapped_shape(large ? large_count() / 3 : random_size(3000));
        scene *s = new_scene_in(one_in(2) ? TRANSPOSED : SHUFFLED, of, 2, 3);
        check_inquiry(inquiry_of_scene(s, random_per(of), (int)random_size(large ? 2 : 5), false));
    }
}

/* These leave few saves, or none, for what they have in common. */
START_TEST(large_expressions) {
    for (int i = 0; i < repetitions(10); i++) {
        next_inquiry();
        scene *s = new_scene((shape){2, {1 + random_below(70), 5}}, 31, 110);
        check_inquiry(inquiry_of_scene(s, random_per(s->shape), 8, false));
    }
}

START_TEST(lists) {
    for (int i = 0; i < repetitions(300); i++) {
        next_inquiry();
        const shape largest = random_shape(one_in(10) ? 6000 : 300);
        check_inquiry(inquiry_of_boxes((cutting){.boxes = one_in(30) ? 0 : random_size(20),
                                                 .shapes = (int)random_size(6),
                                                 .shape = largest,
                                                 .per = random_per(largest),
                                                 .fields = (int)random_size(9),
                                                 .formulas = one_in(2),
                                                 .cancels = one_in(5)}));
    }
}

/* Many short lines, a few long ones and interleaved ones, in one box and in several. */
START_TEST(levels) {
    static const shape shapes[] = {{3, {3, 2, 3000}}, {3, {3000, 2, 3}}, {3, {40, 33, 20}},
                                   {2, {5, 30000}},   {3, {64, 64, 36}}, {2, {600, 230}}};
    const shape *s = &shapes[_i];
    for (int per = 0; per < s->rank; per++) {
        next_inquiry();
        check_inquiry(inquiry_of_boxes((cutting){.boxes = count_of(*s) > 50000 ? 1 : 1 + _i % 3,
                                                 .shapes = 2 - (count_of(*s) > 50000),
                                                 .shape = *s,
                                                 .per = per,
                                                 .fields = on_device ? 4 : 2,
                                                 .formulas = true}));
    }
}

START_TEST(thousands_of_boxes) {
    for (int i = 0; i < repetitions(2); i++) {
        next_inquiry();
        const int64_t edge = _i % 2 ? 2 : 5;
        check_inquiry(
            inquiry_of_boxes((cutting){.boxes = affordable_length(1500 + random_below(3000)),
                                       .shapes = i ? 40 : 1,
                                       .shape = {3, {edge, edge, 3}},
                                       .per = _i >= 2 ? (int)random_below(3) : NO_DIM,
                                       .fields = 2,
                                       .formulas = _i % 2}));
    }
}

START_TEST(large_lists) {
    const int64_t n = affordable_length(on_device ? 3000000 : 400000);
    const cutting plans[] = {{1, 1, VECTOR(n), NO_DIM, 2, true, false},
                             {n / 32768 + 1, 1, {3, {32, 32, 32}}, NO_DIM, 2, false, false},
                             {12, 5, {3, {130, 70, n / 50000 + 1}}, NO_DIM, 2, true, false},
                             {3, 1, {3, {128, n / 3072 + 1, 8}}, 2, 2, true, false}};
    next_inquiry();
    check_inquiry(inquiry_of_boxes(plans[_i]));
}

START_TEST(sums_that_cancel) {
    const int64_t n = affordable_length(on_device ? 1200000 : 150000);
    const cutting plans[] = {{1, 1, VECTOR(n), NO_DIM, 1, true, true},
                             {n / 512, 1, {3, {8, 8, 8}}, NO_DIM, 1, false, true},
                             {9, 3, {3, {40, 9, 30}}, 2, 4, true, true},
                             {2, 1, {2, {n / 6, 3}}, 1, 1, false, true},
                             {2, 1, {2, {32, n / 64}}, 0, 1, true, true},
                             {3, 1, {2, {1100, 20}}, 0, 2, true, true},
                             {3, 1, {2, {16, 1500}}, 1, 2, true, true}};
    next_inquiry();
    inquiry *q = inquiry_of_boxes(plans[_i]), alone = *q;
    check_inquiry(q);
    alone.queries = 1;
    finish_inquiry(&alone);
    begin_log();
    EXPECT_SUCCESS(make_inquiry(&alone, NULL));
    const log_entry entry = read_log();
    end_log();
    EXPECT(strcmp(entry.rounding, "wide") == 0);
}

START_TEST(other_memories) {
    static const cuatom_memory memories[] = {CUATOM_MEMORY_HOST, CUATOM_MEMORY_PINNED,
                                             CUATOM_MEMORY_MANAGED};
    for (int i = 0; i < repetitions(12); i++) {
        next_inquiry();
        input_memory = memories[i % COUNT_OF(memories)];
        check_inquiry(inquiry_of_boxes((cutting){5, 3, {2, {9, 14}}, i % 2 - 1, 3, true, false}));
    }
}

int main(void) {
    const test_entry tests[] = {{expressions_with_parts_in_common, 1},
                                {swapped_views, 1},
                                {large_expressions, 1},
                                {lists, 1},
                                {levels, requested_size() == SIZE_SMALL ? 3 : 6},
                                {thousands_of_boxes, 4},
                                {large_lists, 4},
                                {sums_that_cancel, 7},
                                {other_memories, on_device}};
    return run_tests(tests, COUNT_OF(tests));
}
