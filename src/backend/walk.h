/* Builds a walk, a dimension at a time. */
#ifndef CUATOM_BACKEND_WALK_H
#define CUATOM_BACKEND_WALK_H

#include "backend/job.h"

/* A walk begins with the rank 0 and the count 1. Only neighbours are merged, since element order
 * decides ties and scans. */
static inline void cuatom_extend_walk(cuatom_walk *walk, int64_t extent, int64_t stride) {
    const int last = walk->rank - 1;
    if (extent == 1)
        return;
    walk->count *= extent;
    if (last >= 0 && stride == walk->stride[last] * walk->extent[last]) {
        walk->extent[last] *= extent;
    } else {
        walk->extent[walk->rank] = extent;
        walk->stride[walk->rank++] = stride;
    }
}

#endif
