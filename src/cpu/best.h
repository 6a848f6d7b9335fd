/* Finds minima and maxima. A pass notes only the batch that holds the winner, which is then read
 * again for the element. In a field with `places`, a later batch may hold an earlier tie, so there
 * each winner gets its own place at once. */
#ifndef CUATOM_CPU_BEST_H
#define CUATOM_CPU_BEST_H

#include "cpu/batch.h"

/* Lets a later batch challenge `best`; a batch's index is `origin` plus its first place.
 * Gives false when a quick look has shown that it cannot win. A batch with a selected
 * NaN gives true for the minimum, the maximum or both. */
bool cuatom_cpu_challenge(cuatom_candidate *best, const cuatom_cpu_batch *batch, int flip,
                          int64_t origin);

/* One quick look at reals, for a minimum and a maximum, of which one may be NULL. True only if the
 * batch can beat neither, and has no selected NaN. */
bool cuatom_cpu_is_dull(const cuatom_candidate *least, const cuatom_candidate *most,
                        const cuatom_cpu_batch *batch, int64_t origin);

/* Gives `best` the index of the batch's first element that ties with it; false if there is none,
 * which is not checked in the last batch of a range. */
bool cuatom_cpu_pin_down(cuatom_candidate *best, const cuatom_cpu_batch *batch, int flip,
                         int64_t origin);

/* Moves the index of a line's winner from the start of its batch to the element. */
cuatom_candidate cuatom_cpu_locate(cuatom_candidate best, const cuatom_field *field, int64_t line,
                                   int flip);

#endif
