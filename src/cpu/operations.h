/* The entries of cuatom_cpu_backend that have files of their own. */
#ifndef CUATOM_CPU_OPERATIONS_H
#define CUATOM_CPU_OPERATIONS_H

#include "backend/backend.h"

typedef struct cuatom_cpu_stack cuatom_cpu_stack;

cuatom_status cuatom_cpu_rearrange(cuatom_workspace *workspace, const cuatom_operand *to,
                                   const cuatom_operand *from);
cuatom_status cuatom_cpu_reduce(cuatom_workspace *workspace, const cuatom_reduce_job *job);
cuatom_status cuatom_cpu_reduce_many(cuatom_workspace *workspace, const cuatom_many_job *job);
cuatom_status cuatom_cpu_histogram(cuatom_workspace *workspace, const cuatom_histogram_job *job);
cuatom_status cuatom_cpu_scan(cuatom_workspace *workspace, const cuatom_scan_job *job);
cuatom_status cuatom_cpu_scatter(cuatom_workspace *workspace, const cuatom_scatter_job *job);
cuatom_status cuatom_cpu_pack(cuatom_workspace *workspace, const cuatom_pack_job *job);
cuatom_status cuatom_cpu_bin_particles(cuatom_workspace *workspace,
                                       const cuatom_particles_job *job);
cuatom_status cuatom_cpu_find_bit_range(cuatom_workspace *workspace, const cuatom_field *field,
                                        cuatom_bit_range *bit_range);

/* The real sums among reductions and scans, for one line or more. */
cuatom_status cuatom_cpu_sum_reals(cuatom_workspace *workspace, const cuatom_reduce_job *job,
                                   const cuatom_cpu_stack *stack);
cuatom_status cuatom_cpu_scan_reals(cuatom_workspace *workspace, const cuatom_scan_job *job,
                                    double start);

/* These two are for any thread. */
static inline void cuatom_cpu_note_wide(cuatom_workspace *workspace) {
    if (!__atomic_load_n(workspace->went_wide, __ATOMIC_RELAXED))
        __atomic_store_n(workspace->went_wide, 1, __ATOMIC_RELAXED);
}

static inline void cuatom_cpu_raise(cuatom_workspace *workspace, cuatom_fault_kind kind,
                                    int64_t detail) {
    __atomic_store_n(&workspace->faults[kind].detail, detail, __ATOMIC_RELAXED);
    __atomic_store_n(&workspace->faults[kind].raised, 1, __ATOMIC_RELAXED);
}

static inline bool cuatom_cpu_computes(const cuatom_field *field) {
    return field->x.program || field->mask.program;
}

/* `computed` says whether any operand of the job is. */
static inline void cuatom_cpu_log(cuatom_workspace *workspace, const char *variant, bool computed) {
    workspace->variant = variant;
    workspace->source = computed ? "computed" : "stored";
}

#endif
