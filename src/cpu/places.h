/* Where the elements of a line belong, when its field has `places` and is read out of order. */
#ifndef CUATOM_CPU_PLACES_H
#define CUATOM_CPU_PLACES_H

#include "cpu/layout.h"

/* The own place of the element that is read at `place`. */
static inline int64_t cuatom_cpu_own_place(const cuatom_walk *places, int64_t place) {
    if (!places)
        return place;
    int64_t own = 0;
    for (int d = 0; d < places->rank - 1; d++) {
        const int64_t rest = cuatom_cpu_quotient(place, places->extent[d]);
        own += (place - rest * places->extent[d]) * places->stride[d];
        place = rest;
    }
    return own + place * places->stride[places->rank - 1];
}

/* No element of the span has an earlier place of its own than this. */
static inline int64_t cuatom_cpu_earliest_place(const cuatom_walk *places,
                                                const cuatom_cpu_span *span) {
    int64_t first = span->first, last = first + span->length - 1, earliest = 0;
    for (int d = 0; d < places->rank - 1; d++) {
        const int64_t rest = cuatom_cpu_quotient(first, places->extent[d]);
        last = cuatom_cpu_quotient(last, places->extent[d]);
        /* Otherwise the subscript passes through 0. */
        if (rest == last)
            earliest += (first - rest * places->extent[d]) * places->stride[d];
        first = rest;
    }
    return earliest + first * places->stride[places->rank - 1];
}

#endif
