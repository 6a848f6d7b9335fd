// Runs a functor with one thread for each index.
#pragma once

#include "memory.cuh"

namespace bench {

template <class Body>
__global__ void for_each_kernel(int64_t count, Body body) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        body(i);
}

template <class Body>
void for_each(int64_t count, Body body) {
    constexpr int threads = 256;
    for_each_kernel<<<(count + threads - 1) / threads, threads>>>(count, body);
    require(cudaGetLastError());
}

template <class To, class From>
struct Convert {
    To *to;
    const From *from;
    __device__ void operator()(int64_t i) const { to[i] = static_cast<To>(from[i]); }
};

template <class To, class From>
To *converted(const From *from, int64_t count) {
    To *to = take<To>(count);
    for_each(count, Convert<To, From>{to, from});
    return to;
}

} // namespace bench
