/* One thread's reading of a part of a pass, for all its requests at once. */
#ifndef CUATOM_CPU_PASS_H
#define CUATOM_CPU_PASS_H

#include "cpu/columns.h"
#include "cpu/total.h"

typedef struct cuatom_cpu_reader {
    cuatom_workspace *workspace;
    const cuatom_pass *pass;
    cuatom_cpu_legacy *legacy; /* may be NULL if no program bequeaths */
} cuatom_cpu_reader;

static inline int64_t cuatom_cpu_end_of(const cuatom_box *box) {
    return box->first_place + box->pattern->field[0]->x.along.count;
}

/* The box that has this place of each line. */
const cuatom_box *cuatom_cpu_box_at(const cuatom_pass *pass, int64_t place);

/* The first request after `k` that reads another field, or the number of requests. */
static inline int cuatom_cpu_next_field(const cuatom_pass *pass, const cuatom_box *box, int k) {
    const cuatom_field *const *field = box->pattern->field;
    while (++k < pass->requests && field[k] == field[k - 1])
        continue;
    return k;
}

/* For a batch that has just been opened. */
static inline void cuatom_cpu_enter_box(cuatom_cpu_batch *batch, const cuatom_cpu_reader *reader,
                                        const cuatom_box *box) {
    batch->span.displacement = box->displacement;
    batch->span.legacy = reader->legacy;
}

/* What each request has found in some places of one line. A real sum is in its total, and the index
 * of a best element is as cuatom_cpu_challenge leaves it. */
typedef struct cuatom_cpu_haul {
    cuatom_finding found[CUATOM_PASS_REQUESTS];
    cuatom_cpu_total total[CUATOM_PASS_REQUESTS];
} cuatom_cpu_haul;

/* Once, for any number of lines. */
void cuatom_cpu_open_haul(cuatom_cpu_haul *haul, const cuatom_pass *pass, bool exact);

/* Replaces the haul with that of these places. */
void cuatom_cpu_follow(const cuatom_cpu_reader *reader, int64_t line, cuatom_cpu_range places,
                       cuatom_cpu_haul *haul);

/* Moves the index of request k's best element from the start of its batch to the element. */
void cuatom_cpu_locate_in_pass(const cuatom_cpu_reader *reader, int k, int64_t line,
                               cuatom_candidate *best);

/* ---- Many lines at a time ---- */

typedef struct cuatom_cpu_sweeper cuatom_cpu_sweeper;

/* The most lines of a sweep, and the room that it needs. */
enum { CUATOM_CPU_SWEPT_LINES = 512 };
int64_t cuatom_cpu_sweeper_bytes(int requests);

void cuatom_cpu_sweep(const cuatom_cpu_reader *reader, cuatom_cpu_range lines,
                      cuatom_cpu_range places, cuatom_cpu_sweeper *sweeper);

/* For request k, and line j of those swept. A best element's index is its own. */
cuatom_finding cuatom_cpu_swept(const cuatom_cpu_sweeper *sweeper, const cuatom_pass *pass, int k,
                                int j);

#endif
