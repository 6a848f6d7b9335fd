#include "lane.h"

#include "random.h"

void require_cuda(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        fail_case("%s: %s", call, cudaGetErrorString(error));
        abandon_test();
    }
}

lane open_lane(bool async) {
    lane l = {NULL, NULL};
    CUDA(cudaStreamCreateWithFlags(&l.stream, cudaStreamNonBlocking));
    REQUIRE_SUCCESS(cuatom_context_create(&l.ctx));
    REQUIRE_SUCCESS(cuatom_set_stream(l.ctx, l.stream));
    REQUIRE_SUCCESS(cuatom_set_async(l.ctx, async));
    return l;
}

void close_lane(lane l) {
    EXPECT_SUCCESS(cuatom_context_destroy(l.ctx));
    CUDA(cudaStreamDestroy(l.stream));
}

static lane current;

static cuatom_context *begin_on_stream(void) {
    describe("on a stream");
    return current.ctx;
}

static cuatom_status end_on_stream(cuatom_status status) {
    return status;
}

static cuatom_context *begin_capture(void) {
    const bool cold = one_in(8);
    describe("in a graph, replayed twice%s", cold ? ", from a new context" : "");
    if (cold) {
        close_lane(current);
        current = open_lane(true);
    }
    CUDA(cudaStreamBeginCapture(current.stream, cudaStreamCaptureModeGlobal));
    return current.ctx;
}

cudaGraphExec_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return executable;
}

/* The caller checks the second replay. */
static cuatom_status replay_twice(cuatom_status status) {
    EXPECT_SUCCESS(status);
    cudaGraphExec_t graph = end_capture(current.stream);
    CUDA(cudaGraphLaunch(graph, current.stream));
    const cuatom_status first = cuatom_synchronize(current.ctx);
    expect_arrays();
    upload_arrays();
    CUDA(cudaGraphLaunch(graph, current.stream));
    status = cuatom_synchronize(current.ctx);
    CUDA(cudaGraphExecDestroy(graph));
    EXPECT(status == first);
    return status;
}

void call_on_a_lane(bool in_graphs) {
    static const call_style on_stream = {.begin = begin_on_stream, .end = end_on_stream};
    static const call_style in_graph = {.begin = begin_capture, .end = replay_twice};
    if (current.ctx)
        close_lane(current);
    current = open_lane(in_graphs);
    use_call_style(in_graphs ? &in_graph : &on_stream);
}
