/* The numbers that planners choose by. They change speed, and the order in which reals are added to
 * a table outside exact mode, but no other result. */
#ifndef CUATOM_KERNELS_PLAN_TUNING_HPP
#define CUATOM_KERNELS_PLAN_TUNING_HPP

#include <cstdint>

namespace cuatom {

struct Tuning {
    /* ---- Reductions ---- */
    /* A shorter array is not realigned, which could make it wait for one more batch. */
    int64_t realign_above = 1 << 19;
    /* From so many tiles for each resident block, further waves of blocks even out the finish. */
    int tiles_for_waves = 64, waves = 4;
    int tail_share = 10; /* one part in so many of a single line is left to the late blocks */
    /* Shorter lines go to lanes, not blocks: in strips, for plenty of lines and for few. */
    int short_line_of_many = 64, short_line_of_few = 8;
    int elements_per_late_thread = 512;  /* of an interleaved line that is split beyond one wave */
    int longest_staged_interleaved = 32; /* bytes of a line; longer ones leave strips half empty */
    int floats_per_lane = 128;           /* of a sum, before more lanes share its line */
    int staged_bytes = 6144;             /* of a warp's tiny lines, at most */

    /* ---- Expressions ---- */
    /* The tiles that a block takes. The fewer, the less the blocks drift apart, and the more of a
     * stencil's neighbouring planes are still in the L2 cache. */
    int computed_tiles = 32;

    /* ---- Several results ---- */
    int64_t small_field = 1 << 20; /* fields up to here share a launch of extrema */
    int most_surveyed_fields = 32; /* for more, one launch of the interpreter is quicker */
    int pass_tiles = 32;           /* as `computed_tiles` */
    int most_pass_blocks = 1 << 14;
    int reads_worth_keeping = 4; /* an array that a pass reads so often waits in shared memory */

    /* ---- Scans and packs ---- */
    /* Large tiles wait least, and small ones fill and drain the GPU soonest. */
    struct Tiles {
        int most_waves, warps;
    } small_tiles{2, 4}, middling_tiles{15, 8};
    /* A part in so many of the L2 cache is read ahead; any more, and results push it out. */
    int lookahead_share = 8;
    int fewest_lines_across = 16; /* with fewer, threads that each take one waste most of a read */
    int threads_per_line_across = 4; /* with more resident for each, bundles fill the GPU better */

    /* ---- Tables ---- */
    int window_share = 2; /* a window of a large table takes a part in so many of the L2 cache */
    int most_windows = 8;
    int samples_per_cell_for_windows = 4;
    /* From these on, counting in 32 bits repays the launches that clear and widen the counts. */
    int64_t fewest_narrow_cells = 1 << 17, fewest_narrow_samples = 1 << 23;
    int most_cache_entries = 4096;
    int guide_cells_per_bin = 8;
    int slots_per_sample_for_dense = 2; /* a larger table's wide sums are hashed */

    /* ---- Wide sums ---- */
    int shortest_wide_part = 128; /* for a thread, which has an accumulator to clear and to join */
};

/* `architecture` is the compute capability, as 90 for 9.0. Only Hopper has been measured. */
constexpr Tuning tuning_for(int architecture) noexcept {
    Tuning tuning;
    if (architecture < 80)
        tuning.reads_worth_keeping = INT32_MAX; /* 64 KB have no room beside a pass's results */
    return tuning;
}

} // namespace cuatom

#endif
