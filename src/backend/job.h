/* What a back end is asked to do. The front end has checked every job: each
 * address is on the back end's side and aligned, and no output overlaps anything
 * but a scan's own input. Any count may be zero. */
#ifndef CUATOM_BACKEND_JOB_H
#define CUATOM_BACKEND_JOB_H

#include "rules/bins.h"
#include "rules/finding.h"
#include "rules/limbs.h"
#include "rules/report.h"
#include "rules/select.h"

/* Maps a place in element order to a byte offset. Neighbouring dimensions are
 * merged where the strides allow, so a contiguous array has rank 1. */
typedef struct cuatom_walk {
    int rank; /* at least 1 */
    int64_t count;
    int64_t extent[CUATOM_MAX_RANK];
    int64_t stride[CUATOM_MAX_RANK];
} cuatom_walk;

typedef struct cuatom_program cuatom_program;

/* Element i of line j is at data + offset(along, i) + offset(across, j). A call
 * without `dim` has one line. The operands of a job have the same dimensions in the
 * same order, but each is simplified on its own.
 *
 * An input may be computed instead. Then `data` is NULL, and the walks are those of the array that
 * it reads most of: they give the counts, and tell the best order to read in. */
typedef struct cuatom_operand {
    char *data;
    int type; /* 0 when the operand is absent */
    cuatom_walk along, across;
    const cuatom_program *program; /* NULL for a stored operand; see program.h */
} cuatom_operand;

/* An input with its selection. The mask is of any type, and selects where it is not zero. */
typedef struct cuatom_field {
    cuatom_operand x, mask;
    cuatom_filter filter;
    /* Unless NULL, the lines are not read in element order, and this maps a place of the reading
     * to the element's own, by which ties are broken and locations told. Its strides are positive.
     * Only reductions and passes of one box have it, and only if they locate. */
    const cuatom_walk *places;
} cuatom_field;

/* A real sum is the true one, rounded once. */
typedef struct cuatom_reduce_job {
    cuatom_field field;
    cuatom_report report;
    /* Unless NULL, one of these gets each line's sum in place of the report. */
    cuatom_wide *unrounded;     /* settled; it may be read, and written more than once */
    cuatom_estimate *estimates; /* only for reals; each word is written once */
} cuatom_reduce_job;

enum { CUATOM_PASS_REQUESTS = 8 };

/* What a pass reads of boxes that differ only in where they lie. No count is zero.
 *
 * A batch is read field by field, the mask before the data, and saved values last from each program
 * to the next. A field that is the same pointer as the one before it is not read again. */
typedef struct cuatom_pattern {
    cuatom_shape shape;
    const cuatom_field *field[CUATOM_PASS_REQUESTS];
} cuatom_pattern;

typedef struct cuatom_box {
    const cuatom_pattern *pattern;
    int64_t displacement; /* each of the pattern's arrays lies so many of its elements further on */
    int64_t first_place;  /* a line's places are counted on from box to box */
    int64_t number;       /* in the caller's list, from 0 */
} cuatom_box;

/* Requests that are answered in one reading of their boxes. Empty boxes are left out. */
typedef struct cuatom_pass {
    int requests;
    cuatom_question question[CUATOM_PASS_REQUESTS];
    int64_t boxes;
    const cuatom_box *box;
} cuatom_pass;

/* Every request is in one pass, and every field has the outlet's lines. */
typedef struct cuatom_many_job {
    int64_t requests, passes;
    const cuatom_pass *pass;
    cuatom_outlet outlet;
} cuatom_many_job;

typedef struct cuatom_axis_job {
    cuatom_bins bins;
    /* Unless NULL, earlier work leaves the data's extrema here, for cuatom_fit_range. */
    const cuatom_extrema_record *range;
    double *edges;    /* never NULL for stored edges; written unless they are given */
    int64_t *outside; /* may be NULL */
} cuatom_axis_job;

/* Given edges that are bad raise a fault and leave `counts` and `outside` alone. */
typedef struct cuatom_histogram_job {
    cuatom_field field; /* the first variable */
    cuatom_operand other[CUATOM_MAX_VARIABLES - 1];
    cuatom_operand weights;
    int variables;
    cuatom_axis_job axis[CUATOM_MAX_VARIABLES];
    int64_t cells;
    void *counts; /* dense, the first variable fastest: int64_t, or double with weights */
    bool accumulate;
    cuatom_limb_table exact; /* of the weights */
} cuatom_histogram_job;

/* A reversed scan arrives with its `along` walks turned round. Each prefix and total of a real sum
 * is the true one, rounded once. */
typedef struct cuatom_scan_job {
    cuatom_field field;
    cuatom_operand segments, out;
    cuatom_op op;
    bool exclusive, fortran;
    bool has_start;
    cuatom_number start;
    const void *start_at; /* unless NULL, `start` is to be read from here */
    int start_type;
    void *total; /* NULL, or dense with an element for each line */
    int total_type;
    bool in_place; /* `out` is an array that the job reads */
    /* Unless NULL, the settled start of a real sum of one run; `has_start` is then false. */
    const cuatom_wide *wide_start;
    cuatom_estimate start_estimate; /* of `wide_start` */
} cuatom_scan_job;

typedef struct cuatom_scatter_job {
    cuatom_field field;
    cuatom_operand slot;
    cuatom_op op;
    bool fortran;
    int64_t slots;
    void *table;    /* dense */
    int64_t *index; /* NULL, or dense */
    cuatom_limb_table exact;
} cuatom_scatter_job;

typedef struct cuatom_pack_job {
    cuatom_field field;             /* x may be absent */
    cuatom_operand values, indices; /* each absent, or one line of rank 1 */
    int64_t count;                  /* the input's elements */
    int64_t room;                   /* in the shorter list; INT64_MAX without lists */
    bool fortran;
    int64_t *selected; /* may be NULL */
} cuatom_pack_job;

/* The stable sort behind cuatom_bin_particles. */
typedef struct cuatom_particles_job {
    cuatom_operand key;
    int64_t bins;
    bool fortran;
    int64_t *counts, *offsets; /* bins, and bins + 1; either may be NULL */
    int32_t *permutation;
} cuatom_particles_job;

#endif
