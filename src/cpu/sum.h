/* Adds up a block, in an order that depends on nothing but its length. */
#ifndef CUATOM_CPU_SUM_H
#define CUATOM_CPU_SUM_H

#include "cpu/block.h"

/* The sum of the selected elements, in their wide type. */
cuatom_number cuatom_cpu_sum(const cuatom_cpu_block *block);

#endif
