#include "famine.h"

#include <string.h>

#include "support/oracle.h"

enum { PLENTY = -1 };

static const famine *current;
static cuatom_context *context;
static int ration;
static bool ran_out;

static cuatom_context *begin(void) {
    describe("ration %d", ration);
    if (ration != PLENTY)
        current->begin(context, ration);
    return context;
}

static cuatom_status end(cuatom_status status) {
    ran_out = status == CUATOM_ERROR_MEMORY;
    if (ran_out)
        describe("%s", cuatom_error_message());
    EXPECT(!ran_out || (ration != PLENTY && strstr(cuatom_error_message(), "memory")));
    if (ration != PLENTY)
        current->end(status);
    return status;
}

static bool runs_out(case_check *check, const recipe *r, int this_ration) {
    repeat_case();
    ration = this_ration;
    check(r);
    return ran_out;
}

/* The first run loads the kernels and starts the threads, which take memory of their own. */
int count_shortages(const famine *f, case_check *check, const recipe *r) {
    static const call_style starved = {.begin = begin, .end = end, .may_lack_memory = true};
    use_call_style(&starved);
    current = f;
    int shortages = 0;
    for (int each = PLENTY; each == PLENTY || each == shortages; each++) {
        REQUIRE_SUCCESS(cuatom_context_create(&context));
        if (runs_out(check, r, each)) {
            shortages++;
            runs_out(check, r, PLENTY);
        }
        REQUIRE_SUCCESS(cuatom_context_destroy(context));
        if (current->after_context)
            current->after_context();
    }
    return shortages;
}

void check_in_famine(const famine *f, int variant, int cases) {
    const bool exact = variant >= FAMILIES;
    case_check *check = family_checks[variant % FAMILIES];
    exact_oracle = exact ? &mpfr_oracle : NULL;
    int shortages = 0;
    for (int k = 0; k < cases; k++) {
        begin_case();
        int kind = random_variant(check);
        if (exact && check != check_atomic)
            kind = REAL_SUMS + kind % REAL_TYPES;
        /* The first is long enough for the CPU's threads, which need scratch. */
        const recipe r =
            k == 0 ? recipe_for(kind, affordable_length(140000)) : random_recipe(kind, 20000);
        shortages += count_shortages(f, check, &r);
    }
    EXPECT(shortages > 0);
}
