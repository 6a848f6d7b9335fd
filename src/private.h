/* Exported for libcuatom_mpi alone, like the functions in error.h. */
#ifndef CUATOM_PRIVATE_H
#define CUATOM_PRIVATE_H

#include "cuatom.h"

/* Refuses what cuatom_scan would refuse, and runs nothing. */
cuatom_status cuatom_check_scan(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                                const cuatom_options *options, const cuatom_view *out,
                                const cuatom_view *total);

#endif
