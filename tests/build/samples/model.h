/* What the manual's C fragments take for granted. */
#include <cuatom.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>

extern double *limit, *speed, dt;
extern int64_t n, cell, bins, *counts, first_global_index;
extern void *stream;
