/* Plans scans. */
#ifndef CUATOM_KERNELS_PLAN_SCAN_HPP
#define CUATOM_KERNELS_PLAN_SCAN_HPP

#include "kernels/plan/bundles.hpp"
#include "kernels/plan/variant.hpp"

namespace cuatom {

enum class ScanWay { bundles, even_lines, across, plain_tiles, tiles };

/* The operand whose lines, or whose cuts of a single line, interleave. The input if both do. */
inline const cuatom_operand &leader_of(const cuatom_scan_job &job) {
    return lines_interleave(job.field.x) || bundled_length(job.field.x) ? job.field.x : job.out;
}

inline int64_t bundled_length(const cuatom_scan_job &job) {
    const cuatom_operand &leader = leader_of(job);
    return lines_interleave(leader) ? leader.along.count : bundled_length(leader);
}

/* Bundles serve all but short lines, and those so many and so alike that a thread can take each. */
inline bool scans_bundles(const Gpu &gpu, const cuatom_scan_job &job) {
    const cuatom_operand &x = job.field.x;
    const bool suits_threads =
        lines_interleave(x) && lines_interleave(job.out) &&
        x.across.extent[0] >= gpu.tuning.fewest_lines_across &&
        x.across.count * gpu.tuning.threads_per_line_across >= gpu.resident_threads();
    return !suits_threads && bundled_length(job) >= SHORTEST_BUNDLED_LINE;
}

inline Bundles bundles_of(const Gpu &gpu, const cuatom_scan_job &job) {
    return {gpu,
            leader_of(job),
            bundled_length(job),
            cuatom_type_size(job.out.type),
            !Inputs::of(job).are_stored(),
            job.out.across.count == 1};
}

/* A thread to a line serves lines that interleave in memory, and empty ones. */
inline bool scans_across(const Gpu &gpu, const cuatom_scan_job &job) {
    const cuatom_operand &x = job.field.x;
    return x.along.count == 0 ||
           (lines_interleave(x) && x.across.count >= gpu.tuning.fewest_lines_across);
}

inline bool is_unselected_sum(const cuatom_scan_job &job) {
    return cuatom_is_sum(job.op) && Inputs::of(job).are_unselected();
}

inline bool scans_one_plain_line(const Gpu & /*gpu*/, const cuatom_scan_job &job) {
    return is_unselected_sum(job) && job.field.x.across.count == 1 && !job.field.x.program;
}

constexpr Variant<ScanWay, cuatom_scan_job> SCAN_VARIANTS[] = {
    {ScanWay::bundles, "scan.bundles", scans_bundles},
    {ScanWay::even_lines, "scan.even_lines",
     [](const Gpu &gpu, const cuatom_scan_job &job) {
         const cuatom_operand &x = job.field.x;
         return scans_across(gpu, job) && is_unselected_sum(job) && Inputs::of(job).are_even() &&
                x.across.count > gpu.resident_threads() && x.along.count <= INT32_MAX;
     }},
    {ScanWay::across, "scan.across", scans_across},
    {ScanWay::plain_tiles, "scan.plain_tiles", scans_one_plain_line},
    {ScanWay::tiles, "scan.tiles", always},
};

struct Tiling {
    int64_t tiles;
    int warps, shared_bytes;
    unsigned wave;     /* the tiles that start at once */
    int64_t lookahead; /* elements to prefetch ahead, which keeps memory busy while tiles wait */
};

inline Tiling tile_scan(const Gpu &gpu, int64_t count, int slot_bytes, bool computing) {
    const Tuning &tuning = gpu.tuning;
    constexpr int besides = CACHE_LINE + TILE_SUM_BYTES;
    const int size = WARP * slab_row(slot_bytes), bytes = size * slot_bytes;
    const int64_t slabs = divide_up(count, size);
    const int most = std::min(with_registers(TILE_WARPS, computing),
                              (gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR) - besides) / bytes);
    const int64_t resident = int64_t(TILES_PER_MULTIPROCESSOR) * most * gpu.multiprocessors;
    int warps = most;
    for (const Tuning::Tiles smaller : {tuning.middling_tiles, tuning.small_tiles})
        if (slabs <= smaller.most_waves * resident)
            warps = std::min(smaller.warps, most);
    return {divide_up(slabs, warps), warps, warps * bytes + besides, unsigned(resident / warps),
            int64_t(gpu.cache_bytes / tuning.lookahead_share / bytes) * size};
}

/* A look-back has an entry for each step and for each whole group of them, for each 64 bits. */
constexpr int64_t look_back_entries(int64_t steps, int value_bytes) {
    return (steps + steps / WARP) * (value_bytes / 8);
}

/* Of one line of integers: its look-back fits the control block. */
constexpr int64_t LONGEST_SCAN_WITHOUT_SCRATCH = 1 << 22;

} // namespace cuatom

#endif
