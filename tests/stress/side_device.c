#include "side.h"
#include "support/lane.h"

void *new_stream(void) {
    cudaStream_t stream = NULL;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

int64_t device_bytes_in_use(void) {
    size_t available = 0, total = 0;
    CUDA(cudaMemGetInfo(&available, &total));
    return (int64_t)(total - available);
}
