// The read and copy limits: the best of several launch shapes, for each byte count.
#include <algorithm>
#include <map>

#include "data.cuh"
#include "measure.cuh"

namespace bench {
namespace {

constexpr int repeats = 5;

template <int Loads, bool Copy>
__global__ void stream_through(const uint4 *__restrict__ from, uint4 *__restrict__ to, int64_t n) {
    const int64_t tile = int64_t{Loads} * blockDim.x;
    unsigned folded = 0;
    for (int64_t i = blockIdx.x * tile + threadIdx.x; i < n; i += gridDim.x * tile) {
        uint4 held[Loads];
#pragma unroll
        for (int k = 0; k < Loads; k++) {
            const unsigned on = k * blockDim.x;
            held[k] = i + on < n ? from[i + on] : uint4{};
        }
#pragma unroll
        for (int k = 0; k < Loads; k++) {
            if (!Copy)
                folded ^= held[k].x ^ held[k].y ^ held[k].z ^ held[k].w;
            else if (const unsigned on = k * blockDim.x; i + on < n)
                to[i + on] = held[k];
        }
    }
    // Hardly ever true, but it keeps the loads.
    if (!Copy && folded == 0x9E3779B9U)
        to->x = folded;
}

double time_of(const Launch &launch) {
    return measure(launch, {}, Clock::events, repeats).microseconds;
}

// The better of a block for each tile and a grid that just fills the GPU.
template <int Loads, bool Copy>
double best_grid(const uint4 *from, uint4 *to, int64_t n, int threads) {
    const auto kernel = stream_through<Loads, Copy>;
    int processors = 0, resident = 0;
    require(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
    const auto time_with = [=](int64_t blocks) {
        return time_of([=] {
            kernel<<<blocks, threads>>>(from, to, n);
            require(cudaGetLastError());
        });
    };
    const int tile = Loads * threads;
    return std::min(time_with((n + tile - 1) / tile), time_with(processors * resident));
}

double best_read(int64_t bytes) {
    const auto *from = reinterpret_cast<const uint4 *>(samples<double>(bytes / 8, Spread::uniform));
    uint4 *sink = take<uint4>(1);
    return std::min({best_grid<2, false>(from, sink, bytes / 16, 512),
                     best_grid<4, false>(from, sink, bytes / 16, 512),
                     best_grid<8, false>(from, sink, bytes / 16, 256)});
}

double best_copy(int64_t bytes) {
    const auto *from = reinterpret_cast<const uint4 *>(samples<double>(bytes / 8, Spread::uniform));
    uint4 *to = take<uint4>(bytes / 16 + 1);
    return std::min(
        {time_of([=] { require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice)); }),
         best_grid<1, true>(from, to, bytes / 16, 256),
         best_grid<4, true>(from, to, bytes / 16, 512)});
}

} // namespace

double limit_microseconds(Traffic traffic) {
    static std::map<std::pair<Limit, int64_t>, double> known;
    double &time = known[{traffic.limit, traffic.bytes}];
    clear_arena();
    if (time == 0 && traffic.limit == Limit::read)
        time = best_read(traffic.bytes);
    if (time == 0 && traffic.limit == Limit::copy)
        time = best_copy(traffic.bytes / 2);
    return time;
}

} // namespace bench
