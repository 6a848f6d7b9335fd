#include "memory.cuh"

namespace bench {
namespace {

constexpr int64_t arena_bytes = int64_t{16} << 30;
constexpr int64_t alignment = 512;

char *arena;
int64_t taken;

} // namespace

void open_arena() {
    require(cudaMalloc(&arena, arena_bytes));
}

void clear_arena() {
    taken = 0;
}

void *take_bytes(int64_t bytes) {
    if (bytes > arena_bytes - taken)
        throw std::runtime_error("the row needs more than the benchmark's 16 GiB");
    void *start = arena + taken;
    taken += (bytes + alignment - 1) / alignment * alignment;
    return start;
}

} // namespace bench
