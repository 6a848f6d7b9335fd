/* Every family's random cases, on a new context that runs out of memory. A call has to give
 * the reference's answer, or CUATOM_ERROR_MEMORY with its outputs untouched; the same context
 * then has to give the answer once memory is back. */
#ifndef TESTS_FAMINE_H
#define TESTS_FAMINE_H

#include "support/recipe.h"

typedef struct famine {
    /* A call gets further with each `ration`, from 0, and some ration is enough. */
    void (*begin)(cuatom_context *ctx, int ration);
    void (*end)(cuatom_status status);
    void (*after_context)(void);
} famine;

/* Tries one case with each ration, and says how many were too small. */
int count_shortages(const famine *f, case_check *check, const recipe *r);

/* The families, then the same in exact mode. */
enum { FAMINE_VARIANTS = 2 * FAMILIES };

void check_in_famine(const famine *f, int variant, int cases);

#endif
