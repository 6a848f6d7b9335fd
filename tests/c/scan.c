/* Scans of vectors, sections and lines. */
#include "support/recipe.h"

START_TEST(scan_vectors) {
    sweep_lengths(_i, check_scan, TYPED);
}

START_TEST(scan_rows) {
    sweep_rows(_i, check_scan);
}

START_TEST(scan_sections) {
    sweep_sections(_i, check_scan, 200);
}

START_TEST(scan_lines) {
    sweep_lines(_i, check_scan);
}

START_TEST(other_memories) {
    sweep_memories(_i, check_scan);
}

int main(void) {
    const test_entry tests[] = {{scan_vectors, TYPES_BY_OPS},
                                {scan_rows, TYPES_BY_OPS},
                                {scan_sections, TYPES_BY_OPS},
                                {scan_lines, TYPES_BY_OPS},
                                {other_memories, on_device ? TYPES_BY_OPS : 0}};
    return run_tests(tests, COUNT_OF(tests));
}
