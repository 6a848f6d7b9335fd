/* Both extrema of a field, as two requests that have a pass to themselves. */
#ifndef CUATOM_OPS_EXTREMA_H
#define CUATOM_OPS_EXTREMA_H

#include "backend/backend.h"

/* What such a pass points to. */
typedef struct cuatom_surveyed {
    cuatom_field field;
    cuatom_walk places;
    cuatom_pattern pattern;
    cuatom_box box;
} cuatom_surveyed;

/* For a `field` that is set, and is to give record `number`. */
void cuatom_make_survey(cuatom_pass *pass, cuatom_surveyed *surveyed, cuatom_shape shape,
                        int64_t number);

/* `records` are on the workspace's side. */
cuatom_status cuatom_run_surveys(cuatom_workspace *workspace, const cuatom_pass *pass,
                                 int64_t fields, cuatom_extrema_record *records);

#endif
