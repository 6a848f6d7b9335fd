#include "trap.h"

namespace {

__global__ void trap() {
    __trap();
}

} // namespace

bool break_cuda() {
    trap<<<1, 1>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
