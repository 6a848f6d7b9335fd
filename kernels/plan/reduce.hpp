/* Plans reductions. */
#ifndef CUATOM_KERNELS_PLAN_REDUCE_HPP
#define CUATOM_KERNELS_PLAN_REDUCE_HPP

#include "kernels/plan/inputs.hpp"
#include "kernels/plan/split.hpp"
#include "kernels/plan/variant.hpp"

namespace cuatom {

enum class ReduceWay {
    checksum,
    dense,
    interleaved,
    tiny_lines,
    narrow_rows,
    short_lines,
    long_lines
};

inline bool has_short_lines(const Gpu &gpu, const cuatom_reduce_job &job) {
    const cuatom_operand &x = job.field.x;
    const bool plenty = x.across.count >= CONTROL_SLOTS && x.along.rank == 1;
    const int strips = plenty ? gpu.tuning.short_line_of_many : gpu.tuning.short_line_of_few;
    return x.across.count > 1 && x.along.count < int64_t(strips) * STRIP;
}

/* A few adjacent elements of one line, then those of the next: `per` a middle dimension. */
inline bool has_narrow_rows(const Gpu & /*gpu*/, const cuatom_reduce_job &job) {
    const cuatom_operand &x = job.field.x;
    return x.across.count > 1 && x.along.rank > 1 && x.along.extent[0] <= WARP &&
           std::abs(x.across.stride[0]) < std::abs(x.along.stride[1]) && x.along.count < UINT32_MAX;
}

/* Lines that a warp stages in shared memory, many at a time. */
struct TinyLines {
    static constexpr int MOST_LANES = 4;

    int64_t lines;
    bool interleave;
    bool marks;            /* the chosen elements, with a byte each */
    int length, lanes = 1; /* that fold a line */
    int element_bytes, lines_per_warp;
    int line_pitch, place_pitch; /* the first is odd, so that lanes use different banks */

    TinyLines(const Gpu &gpu, const cuatom_reduce_job &job)
        : lines(job.field.x.across.count), interleave(lines_interleave(job.field.x)),
          marks(!cuatom_is_sum(job.report.op) && (job.field.mask.type || job.field.filter.bounded)),
          length(int(std::clamp<int64_t>(job.field.x.along.count, 1, 1 << 20))),
          element_bytes(Inputs(job.field).are_stored() ? cuatom_type_size(job.field.x.type) : 8),
          line_pitch(interleave ? 1 : length | 1) {
        const int bytes =
            std::min(gpu.tuning.staged_bytes,
                     gpu.shared_for_each_of(BLOCKS_PER_MULTIPROCESSOR) / (BLOCK_THREADS / WARP));
        const int fitting = bytes / (element_bytes + int(marks)) / std::max(line_pitch, length);
        while (lanes < MOST_LANES && fitting < WARP / lanes)
            lanes *= 2;
        const int together = interleave && fitting >= STRIP ? STRIP : WARP / lanes;
        lines_per_warp = fitting / together * together;
        place_pitch = interleave ? lines_per_warp : 1;
    }

    constexpr int slots() const { return lines_per_warp * std::max(line_pitch, length); }
    constexpr int bytes_per_warp() const { return slots() * (element_bytes + int(marks)); }
    int64_t blocks() const {
        return divide_up(lines, int64_t(lines_per_warp) * (BLOCK_THREADS / WARP));
    }
};

inline bool has_tiny_lines(const Gpu &gpu, const cuatom_reduce_job &job) {
    const cuatom_field &field = job.field;
    const TinyLines tiny(gpu, job);
    if (tiny.interleave &&
        (!Inputs(field).are_stored() ||
         tiny.length * tiny.element_bytes > gpu.tuning.longest_staged_interleaved))
        return false;
    /* A batch of loads for each line is enough, unless it has a sum to round. */
    if (!cuatom_is_sum(job.report.op) && tiny.length >= full_batch(tiny.element_bytes))
        return false;
    return !field.places && !has_narrow_rows(gpu, job) && field.x.along.count > 0 &&
           tiny.lines_per_warp > 0 && tiny.blocks() >= gpu.multiprocessors;
}

constexpr Variant<ReduceWay, cuatom_reduce_job> REDUCE_VARIANTS[] = {
    {ReduceWay::checksum, "reduce.checksum",
     [](const Gpu &, const cuatom_reduce_job &job) {
         return cuatom_operator_of(job.report.op).fold == CUATOM_FOLD_CHECKSUM;
     }},
    {ReduceWay::dense, "reduce.dense",
     [](const Gpu &, const cuatom_reduce_job &job) { return Inputs(job.field).are_dense(); }},
    {ReduceWay::tiny_lines, "reduce.tiny_lines", has_tiny_lines},
    {ReduceWay::interleaved, "reduce.interleaved",
     [](const Gpu &, const cuatom_reduce_job &job) { return lines_interleave(job.field.x); }},
    {ReduceWay::narrow_rows, "reduce.narrow_rows", has_narrow_rows},
    {ReduceWay::short_lines, "reduce.short_lines", has_short_lines},
    {ReduceWay::long_lines, "reduce.long_lines", always},
};

/* The empty places to put before a dense array, so that its reads are aligned. */
inline int lead_of(const Gpu &gpu, const cuatom_operand &x) {
    if (x.along.count <= gpu.tuning.realign_above)
        return 0;
    return int(reinterpret_cast<uintptr_t>(x.data) % VECTOR_BYTES) / cuatom_type_size(x.type);
}

/* How threads share lines. A line is rows, in which a thread's elements are evenly spaced, in x and
 * in the mask. Its threads take every `row_step`-th row, and of those every `step`-th element. */
struct Teams {
    int64_t length, lines;
    int64_t rows, row_length;
    int lanes = 1; /* threads that share a line within a warp */
    int width = 1; /* those of them that read */
    int parts = 1; /* teams that share it through memory */
    int row_step = 1, row_parts = 1, step = 1;
    bool interleaved = false;

    /* Rows end at the first gap after `beyond` elements. */
    explicit Teams(const cuatom_field &field, int64_t beyond = 0)
        : length(field.x.along.count), lines(field.x.across.count),
          row_length(first_gap(field.x.along, beyond)) {
        if (field.mask.type && Inputs(field).are_stored())
            row_length = std::min(row_length, first_gap(field.mask.along, beyond));
        rows = row_length > 0 ? length / row_length : 0;
    }

    static int64_t first_gap(const cuatom_walk &walk, int64_t beyond) {
        int64_t period = walk.extent[0];
        for (int d = 1; d < walk.rank && period <= beyond; d++)
            period *= walk.extent[d];
        return period;
    }

    int64_t blocks() const { return divide_up(lines * lanes * parts, BLOCK_THREADS); }

    /* For the kernel that joins the parts. */
    int joining_threads() const { return parts > 4 * WARP ? BLOCK_THREADS : WARP; }
    int64_t joining_blocks_per_line() const {
        return std::max<int64_t>(
            1, std::min<int64_t>(parts / (4 * BLOCK_THREADS), CONTROL_SLOTS / lines));
    }
};

/* Splits the lines until the GPU is full, within the bound on scratch. */
inline Teams split_teams(const Gpu &gpu, const cuatom_field &field, Teams teams) {
    const int64_t resident = gpu.resident_threads(!Inputs(field).are_stored()) / teams.lanes;
    const int64_t depth = teams.length / teams.width;
    int64_t parts = 1;
    if (teams.lines < resident) {
        const int64_t one_wave = std::min(resident / teams.lines, depth / 2 / ITEMS);
        const int64_t more_waves = std::min(gpu.tuning.waves * resident / teams.lines,
                                            depth / gpu.tuning.elements_per_late_thread);
        parts = std::max<int64_t>({1, one_wave, teams.lines > resident / 8 ? more_waves : 1});
    }
    teams.interleaved = true;
    teams.row_step = int(std::clamp<int64_t>(teams.rows, 1, parts));
    teams.row_parts = int(parts / teams.row_step);
    teams.parts = teams.row_step * teams.row_parts;
    teams.step = teams.row_parts * teams.width;
    return teams;
}

inline Teams teams_for_interleaved(const Gpu &gpu, const cuatom_field &field) {
    return split_teams(gpu, field, Teams(field));
}

/* A lane to each element of a narrow row, which goes on to the same element of later ones. */
inline Teams teams_for_narrow_rows(const Gpu &gpu, const cuatom_field &field) {
    const int64_t width = Teams(field).row_length;
    Teams teams(field, width);
    teams.width = int(width);
    while (teams.lanes < width)
        teams.lanes *= 2;
    return split_teams(gpu, field, teams);
}

/* Fewer lanes have less to join, once they read whole sectors and still fill the GPU. Estimates
 * are the dearest to join. */
inline Teams teams_for_short_lines(const Gpu &gpu, const cuatom_reduce_job &job) {
    Teams teams(job.field);
    const bool plenty = teams.lines >= CONTROL_SLOTS;
    const auto least_share = [&] {
        const bool is_dear = cuatom_is_sum(job.report.op) && job.field.x.type == CUATOM_F32 &&
                             teams.lanes >= 8 && teams.lines * teams.lanes > gpu.resident_threads();
        return teams.lanes < 4 || !plenty ? ITEMS
               : is_dear                  ? gpu.tuning.floats_per_lane
                                          : 2 * ITEMS;
    };
    while (teams.lanes < WARP && 2LL * teams.lanes * least_share() <= teams.row_length)
        teams.lanes *= 2;
    teams.step = teams.width = teams.lanes;
    return teams;
}

} // namespace cuatom

#endif
