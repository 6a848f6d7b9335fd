#ifndef TESTS_CHECK_HISTOGRAM_H
#define TESTS_CHECK_HISTOGRAM_H

#include "recipe.h"

typedef enum sampling {
    UNIFORM, /* with some outside, and NaN */
    EQUAL,
    CLUSTERED,
    ON_EDGES, /* each edge in turn, and its neighbours */
    SORTED,   /* these three are as the keys of those names */
    HOT,
    CROWDED,
    SAMPLINGS
} sampling;

/* The check supplies the axes' `edges` and `outside`. An axis that takes its
 * range from the data, or is given edges, still has lo and hi to draw them from. */
typedef struct histogram_plan {
    int variables;
    cuatom_axis axis[CUATOM_MAX_VARIABLES];
    sampling sampling;
    bool weighted;
} histogram_plan;

/* With a range that suits the type. */
cuatom_axis random_axis(int type, cuatom_binning binning, int64_t bins);
cuatom_binning random_binning(int type);

/* The binning of the typed histogram calls. */
cuatom_binning even_binning(int type);

void check_plan(const recipe *r, const histogram_plan *plan);

#endif
