/* True sums from MPFR, and terms that are hard to sum. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "recipe.h"

extern const oracle mpfr_oracle;

/* Multiplies the oracle's sum. */
void repeat_sum(int64_t times);

/* The variant of a test's recipes that sums doubles, then floats. */
enum { REAL_SUMS = TYPES_BY_EXTREMA };

#endif
