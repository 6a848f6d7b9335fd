#include "memory.cuh"

namespace bench {
namespace {

constexpr int64_t alignment = 512;

char *arena;
int64_t arena_bytes, taken;

} // namespace

void open_arena(int gibibytes) {
    arena_bytes = int64_t{gibibytes} << 30;
    require(cudaMalloc(&arena, arena_bytes));
}

void clear_arena() {
    taken = 0;
}

void *take_bytes(int64_t bytes) {
    if (bytes > arena_bytes - taken)
        throw std::runtime_error("the row needs more memory than the benchmark set aside");
    void *start = arena + taken;
    taken += (bytes + alignment - 1) / alignment * alignment;
    return start;
}

} // namespace bench
