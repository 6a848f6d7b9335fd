/* What the kernels that pack share. */
#ifndef CUATOM_KERNELS_SCAN_PACK_CUH
#define CUATOM_KERNELS_SCAN_PACK_CUH

#include "kernels/device/fault.cuh"
#include "kernels/plan/pack.hpp"
#include "kernels/source/source.cuh"

namespace cuatom {

struct List {
    char *data;
    int64_t stride;
    int type;

    static List of(const cuatom_operand &list) {
        return {list.data, list.along.stride[0], list.type};
    }

    __device__ void put(unsigned i, uint64_t bits) const {
        if (type == CUATOM_F64 || type == CUATOM_I64)
            store(data + i * stride, bits);
        else
            store(data + i * stride, uint32_t(bits));
    }
};

struct Lists {
    List values, indices;
    int64_t room, first_index;
    unsigned *finished;
    int64_t *total; /* scratch, for the last block to finish */
    int64_t *selected;
    cuatom_fault *fault;

    static Lists of(const Workspace &workspace, const cuatom_pack_job &job) {
        return {List::of(job.values),
                List::of(job.indices),
                job.room,
                job.fortran,
                workspace.control->counter,
                &workspace.control->total,
                job.selected,
                &workspace.faults[CUATOM_FAULT_ROOM]};
    }

    /* For every block, one of which has set `total`. The host takes the count's arrival to mean
     * that the lists are complete. */
    __device__ void finish() const {
        __syncthreads();
        if (!arrives_last(finished, gridDim.x) || threadIdx.x != 0)
            return;
        const int64_t count = *total;
        if (count > room)
            raise(fault, count);
        __threadfence_system();
        if (selected)
            *selected = count;
    }
};

template <class Body>
cuatom_status with_pack_source(Workspace &workspace, const cuatom_pack_job &job, Body body) {
    return with_type(job.field.x.type ? job.field.x.type : CUATOM_I32, [&](auto zero) {
        return with_source<Stored<decltype(zero), MAY_LACK_X>, Computed<Bits>>(
            workspace, Inputs(job.field), body);
    });
}

cuatom_status pack_bundles(Workspace &workspace, const cuatom_pack_job &job);

} // namespace cuatom

#endif
