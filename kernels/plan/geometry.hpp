/* The sizes that kernels are compiled for. Those that can differ between GPUs are in tuning.hpp. */
#ifndef CUATOM_KERNELS_PLAN_GEOMETRY_HPP
#define CUATOM_KERNELS_PLAN_GEOMETRY_HPP

#include <cstdint>

namespace cuatom {

constexpr int WARP = 32;
constexpr int CACHE_LINE = 128, VECTOR_BYTES = 16;
constexpr int STATIC_SHARED = 1024;       /* the most that any kernel declares */
constexpr int MOST_ARGUMENT_BYTES = 4096; /* of a kernel, in CUDA 12.0 */

/* A thread has this many loads in flight; a warp's make a strip. */
constexpr int ITEMS = 8;
constexpr int STRIP = WARP * ITEMS;

/* The items that bring as many bytes as ITEMS doubles. */
constexpr int full_batch(int element_bytes) {
    return ITEMS * int(sizeof(double)) / element_bytes;
}

/* For the kernels that fill the GPU with small blocks. */
constexpr int BLOCK_THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 4;

/* For passes. The smallest shared memory holds such a block's results for a full pass, and the
 * interpreter and a fold need their registers at the same time. */
constexpr int PASS_WARPS = 4, PASS_THREADS = PASS_WARPS * WARP, PASS_BLOCKS_PER_MULTIPROCESSOR = 5;

/* For those that keep a table, one block to a multiprocessor. */
constexpr int TABLE_THREADS = 1024;

/* For those that look back, and for binning particles. */
constexpr int TILE_WARPS = 16, TILES_PER_MULTIPROCESSOR = 2;

/* Of so many blocks or warps on a multiprocessor, those that fit if they compute expressions. With
 * more, an interpreter would spill registers, and the data that stream through the L1 cache push
 * spills out of it. */
constexpr int with_registers(int usual, bool computing) {
    return computing ? usual * 3 / 4 : usual;
}

/* A thread's consecutive elements in a scan. Rows are odd, so that lanes use different banks, and
 * as long as lets two tiles share a multiprocessor that has 228 KB. */
constexpr int slab_row(int slot_bytes) {
    return slot_bytes == 8 ? 27 : 55;
}

/* After its slabs, a tile has room for its exact sum. */
constexpr int TILE_SUM_BYTES = 568;

/* What a workspace's control block has room for. */
constexpr int CONTROL_SLOTS = 4096, SMALL_PARTIALS = 3 * CONTROL_SLOTS;
constexpr int CONTROL_LOOK_BACK = 8192 + 256, CONTROL_MARK_WORDS = 8192;

constexpr int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

} // namespace cuatom

#endif
