/* Sums that round: they are close to the true sum, and the same bits every time. */
#include <inttypes.h>

#include "support/recipe.h"

typedef struct summation {
    bool scan;
    selection selection;
    array *x, *segments, *result;
} summation;

static void run(summation *s) {
    s->selection.options.mask = view_of(s->selection.mask);
    s->selection.options.segments = view_of(s->segments);
    const cuatom_options *options = &s->selection.options;
    upload_arrays();
    REQUIRE_SUCCESS(
        s->scan ? cuatom_scan(NULL, CUATOM_OP_SUM, &s->x->view, options, &s->result->view, NULL)
                : cuatom_reduce(NULL, CUATOM_OP_SUM, &s->x->view, options, &s->result->view, NULL));
}

static summation first_run(const recipe *r, bool scan) {
    summation s = {.scan = scan, .x = new_input(r, "x")};
    fill(s.x, ROUNDED);
    s.selection = choose_selection(r, s.x);
    const bool per_dim = !scan && one_in(2);
    choose_dim(&s.selection, r->dim, per_dim ? CUATOM_PER_DIM : CUATOM_ALONG_DIM);
    options_of(&s.selection);
    if (scan && r->manner == FILTERED && one_in(3)) {
        s.segments = new_companion(r, "segments", CUATOM_I8, false);
        fill_segments(s.segments);
    }
    shape sums = SCALAR;
    if (r->dim != NO_DIM)
        sums = per_dim ? VECTOR(r->shape.extent[r->dim]) : without_dim(r->shape, r->dim);
    /* Rounding to a float would hide a change of order. */
    s.result = scan ? new_companion(r, "out", r->type, true) : new_result("sum", CUATOM_F64, sums);
    run(&s);
    fetch(s.result);
    wanted(s.result);
    return s;
}

static void check_repeats(const recipe *r, bool scan) {
    summation s = first_run(r, scan);
    for (int shift = 0; shift < 3; shift++) {
        array *earlier = s.result;
        s.result = moved_copy(earlier, shift);
        earlier->is_output = false;
        s.x = moved_copy(s.x, shift % 2 + shift / 2 * (1 + random_below(2)));
        if (s.selection.mask)
            s.selection.mask = moved_copy(s.selection.mask, shift);
        if (s.segments)
            s.segments = moved_copy(s.segments, shift);
        run(&s);
        expect_arrays();
    }
}

static void check_sum_repeats(const recipe *r) {
    check_repeats(r, false);
}

static void check_scan_repeats(const recipe *r) {
    check_repeats(r, true);
}

START_TEST(same_bits_at_any_address) {
    static const shape shapes[] = {{1, {37}},        {1, {5000}},     {1, {70001}},
                                   {2, {128, 400}},  {2, {3, 20000}}, {2, {20000, 3}},
                                   {3, {32, 32, 32}}};
    case_check *check = _i < REAL_TYPES ? check_sum_repeats : check_scan_repeats;
    const int variant = TYPES_BY_EXTREMA + _i % REAL_TYPES;
    recipe r = recipe_for(variant, affordable_length(on_device ? 3000001 : 400001));
    check(&r);
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        r.shape = shapes[k];
        for (r.dim = NO_DIM; r.dim < r.shape.rank; r.dim++) {
            begin_case();
            r.layout = one_in(3) ? HALO : DENSE;
            r.manner = one_in(3) ? FILTERED : PLAIN;
            if (requested_size() != SIZE_SMALL || one_in(5))
                check(&r);
        }
    }
    sweep_sections(variant, check, 30);
}

/* Floats summed as floats would be a million times further off. */
START_TEST(close_to_the_true_sum) {
    const bool scan = _i >= REAL_TYPES;
    const recipe r = recipe_for(TYPES_BY_EXTREMA + _i % REAL_TYPES, affordable_length(1000003));
    const summation s = first_run(&r, scan);
    const long double last_rounding = s.result->view.type == CUATOM_F32 ? FLT_EPSILON / 2 : 0;
    long double sum = 0, magnitude = 0;
    for (int64_t i = 0; i < s.x->count; i++) {
        sum += s.x->value[i].real;
        magnitude += fabs(s.x->value[i].real);
        if (!scan && i + 1 < s.x->count)
            continue;
        const double got = s.result->value[scan ? i : 0].real;
        if (!(fabsl(got - sum) <= 8 * DBL_EPSILON * magnitude + last_rounding * fabsl(sum))) {
            fail_case("the sum up to %" PRId64 " is %.17g, wanted %.20Lg", i, got, sum);
            break;
        }
    }
}

START_TEST(floats_are_summed_as_doubles) {
    const array *x = INPUT(CUATOM_F32, FLT_MAX, FLT_MAX, -FLT_MAX, -FLT_MAX / 2);
    const array *out = OUTPUT(CUATOM_F32, FLT_MAX, INFINITY, FLT_MAX, FLT_MAX / 2);
    const array *total = OUTPUT(CUATOM_F32, FLT_MAX / 2);
    end_call(cuatom_inclusive_scan_f32(begin_call(), data_of(x), 4, data_of(out), data_of(total)),
             CUATOM_SUCCESS);
    begin_case();
    x = INPUT(CUATOM_F32, 0x1p24, 1, 1, 1, 1, -0x1p24);
    total = OUTPUT(CUATOM_F32, 4);
    end_call(cuatom_sum_f32(begin_call(), data_of(x), 6, data_of(total)), CUATOM_SUCCESS);
}

int main(void) {
    const test_entry tests[] = {{same_bits_at_any_address, 2 * REAL_TYPES},
                                {close_to_the_true_sum, 2 * REAL_TYPES},
                                {floats_are_summed_as_doubles, 1}};
    return run_tests(tests, COUNT_OF(tests));
}
