/* Stands between libcuatom's libraries and malloc, to make one allocation fail and to find leaks.
 * Allocations by anything else, such as OpenMP or MPI, pass through. For one calling thread. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <stdbool.h>

/* The allocation after `spared` others fails. Those that succeed are watched until freed. */
void fail_allocation_after(int spared);

/* Says whether the allocation was reached. */
bool stop_failing(void);

int watched_blocks(void);

#endif
