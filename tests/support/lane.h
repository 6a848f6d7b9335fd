/* Streams and graphs, for the programs that link CUDA's runtime. */
#ifndef TESTS_LANE_H
#define TESTS_LANE_H

#include <cuda_runtime_api.h>

#include "call.h"

void require_cuda(cudaError_t error, const char *call);

#define CUDA(call) require_cuda(call, #call)

/* A context with a stream of its own, which does not wait for the default stream. */
typedef struct lane {
    cuatom_context *ctx;
    cudaStream_t stream;
} lane;

lane open_lane(bool async);
void close_lane(lane l);

cudaGraphExec_t end_capture(cudaStream_t stream);

/* Until the test ends, each case's call goes on a lane, or into a graph that is replayed twice. */
void call_on_a_lane(bool in_graphs);

#endif
