/* A faster way to run the commonest programs: those in one real type, on long and dense rows. The
 * accumulator stays in vector registers, so a step costs one instruction for each of them. */
#ifndef CUATOM_CPU_REGISTERS_H
#define CUATOM_CPU_REGISTERS_H

#include "backend/program.h"
#include "cpu/layout.h"

enum { CUATOM_CPU_REGISTER_BYTES = 256, CUATOM_CPU_MOST_INSTRUCTIONS = 128 };

typedef struct cuatom_cpu_instruction {
    int code;
    float constant;
    char *const *base; /* the argument lies `offset` bytes from where this points */
    int64_t offset;
    int64_t moves; /* all ones if the argument moves along the row, else 0 */
    const cuatom_step *step;
} cuatom_cpu_instruction;

typedef struct cuatom_cpu_registers {
    _Alignas(CUATOM_CPU_CACHE_LINE) char bytes[CUATOM_CPU_REGISTER_BYTES];
} cuatom_cpu_registers;

typedef struct cuatom_cpu_routine {
    cuatom_cpu_registers saved[CUATOM_PROGRAM_SAVES];
    /* Where the row begins in the saves that outlast a program. The caller sets these. */
    char *inherited[CUATOM_PROGRAM_SAVES], *bequeathed[CUATOM_PROGRAM_SAVES];
    cuatom_cpu_instruction instruction[CUATOM_CPU_MOST_INSTRUCTIONS];
} cuatom_cpu_routine;

/* False if the program or its arrays' layouts do not suit. The routine follows the positions as
 * they move. */
bool cuatom_cpu_translate(cuatom_cpu_routine *routine, const cuatom_program *program,
                          const cuatom_cpu_position *position);

/* Computes `bytes` of results, no fewer than the registers hold, from within each array's row. */
void cuatom_cpu_run_routine(const cuatom_cpu_routine *routine, int64_t bytes, void *out);

#endif
