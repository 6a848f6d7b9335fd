/* Finds minima and maxima. A pass notes only the block that holds the winner,
 * which is then read again for the element. */
#ifndef CUATOM_CPU_BEST_H
#define CUATOM_CPU_BEST_H

#include "cpu/block.h"

/* The better of `best` and the block, whose index is that of its first element. */
cuatom_candidate cuatom_cpu_challenge(cuatom_candidate best, const cuatom_cpu_block *block,
                                      int flip);

/* Moves the index of a line's winner from the start of its block to the element. */
cuatom_candidate cuatom_cpu_locate(cuatom_candidate best, const cuatom_field *field, int64_t line,
                                   int flip);

#endif
