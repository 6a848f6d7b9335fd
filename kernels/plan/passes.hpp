/* Plans the jobs of several results. */
#ifndef CUATOM_KERNELS_PLAN_PASSES_HPP
#define CUATOM_KERNELS_PLAN_PASSES_HPP

#include "kernels/plan/inputs.hpp"
#include "kernels/plan/split.hpp"
#include "kernels/plan/variant.hpp"
#include "kernels/plan/wide.hpp"

namespace cuatom {

enum class ManyWay { fields, passes };

/* At most a minimum and a maximum, of one stored field. */
inline bool only_surveys(const cuatom_pass &pass) {
    if (pass.boxes != 1 || pass.requests > 2 || pass.box->displacement != 0)
        return false;
    const int last = pass.requests - 1;
    const cuatom_field *const *field = pass.box->pattern->field;
    return field[0] == field[last] && Inputs(*field[0]).are_stored() &&
           !cuatom_is_sum(pass.question[0].op) && !cuatom_is_sum(pass.question[last].op);
}

constexpr Variant<ManyWay, cuatom_many_job> MANY_VARIANTS[] = {
    {ManyWay::fields, "many.fields",
     [](const Gpu &gpu, const cuatom_many_job &job) {
         return job.outlet.lines == 1 && job.passes <= gpu.tuning.most_surveyed_fields &&
                std::all_of(job.pass, job.pass + job.passes, only_surveys);
     }},
    {ManyWay::passes, "many.passes", always},
};

/* The fields of a launch get equal shares of the GPU, so they should be alike. */
inline bool go_together(const Gpu &gpu, const cuatom_field &a, const cuatom_field &b) {
    const int64_t count_a = std::max(a.x.along.count, gpu.tuning.small_field);
    const int64_t count_b = std::max(b.x.along.count, gpu.tuning.small_field);
    return a.x.type == b.x.type && !a.places == !b.places && count_a <= 2 * count_b &&
           count_b <= 2 * count_a;
}

inline int64_t line_length_in(const cuatom_box &box) {
    return box.pattern->field[0]->x.along.count;
}

inline int64_t line_length_in(const cuatom_pass &pass) {
    if (pass.boxes == 0)
        return 0;
    const cuatom_box &last = pass.box[pass.boxes - 1];
    return last.first_place + line_length_in(last);
}

/* The tiles that a block takes: few while the GPU is not full, and never so few that the parts of
 * the lines take long to join. */
inline int64_t tiles_for_each_block(const Gpu &gpu, const cuatom_many_job &job) {
    int64_t tiles = 0;
    for (int64_t p = 0; p < job.passes; p++)
        tiles += divide_up(line_length_in(job.pass[p]), int64_t(PASS_THREADS) * ITEMS) *
                 job.outlet.lines;
    return std::max<int64_t>(
        std::clamp<int64_t>(divide_up(tiles, gpu.resident_passes()), 1, gpu.tuning.pass_tiles),
        divide_up(tiles, gpu.tuning.most_pass_blocks));
}

/* How threads share a pass. So many `lanes` read a *run* together, which is ITEMS places of a box
 * for each. A line's runs are numbered on from box to box, and dealt out to its parts. */
struct Crews {
    int64_t runs = 0;
    Split split{}; /* of the runs */
    int lanes = WARP;
    bool by_blocks = false; /* or else a part is one team of lanes */

    Crews() = default;

    Crews(const Gpu &gpu, const cuatom_pass &pass, int64_t lines, int64_t block_tiles) {
        if (pass.boxes == 0)
            return;
        const int64_t usual_length = line_length_in(pass) / pass.boxes;
        const bool interleaved = lines_interleave(pass.box->pattern->field[0]->x);
        while (lanes > 1 && (interleaved || lanes / 2 * int64_t(ITEMS) >= usual_length))
            lanes /= 2;
        for (int64_t b = 0; b < pass.boxes; b++)
            runs += runs_in(pass.box[b]);
        by_blocks = lanes == WARP && runs >= PASS_WARPS;
        if (by_blocks)
            split = split_for_blocks(pass.boxes == 1 && lines == 1 ? gpu.resident_passes() : 1,
                                     block_tiles);
        else
            split = Split::evenly(std::clamp<int64_t>(gpu.resident_threads() / 2 / lanes / lines, 1,
                                                      divide_up(runs * lanes, WARP)),
                                  runs);
    }

    /* The runs that a part takes at a time. */
    constexpr unsigned tile() const { return by_blocks ? PASS_WARPS : 1; }

    int64_t runs_in(const cuatom_box &box) const {
        return ((line_length_in(box) - 1) >> __builtin_ctz(lanes * ITEMS)) + 1;
    }

    int64_t blocks(int64_t lines) const {
        return divide_up(lines * split.parts * tile() * lanes, PASS_THREADS);
    }

  private:
    /* In wide waves, a stencil finds its neighbouring planes in the L2 cache. In waves of one, a
     * block stays within a box or a line. */
    Split split_for_blocks(int64_t wave, int64_t block_tiles) const {
        const int64_t tiles = divide_up(runs, PASS_WARPS);
        if (tiles < wave * block_tiles)
            return Split::evenly(divide_up(tiles, block_tiles), runs);
        return Split::in_waves(runs, PASS_WARPS, wave, block_tiles);
    }
};

/* For the warps that redo a doubted sum: enough to fill the GPU if few are doubted, and each short
 * enough to need no settling. */
inline int64_t wide_parts(const Gpu &gpu, const cuatom_many_job &job) {
    int64_t longest = 0;
    for (int64_t p = 0; p < job.passes; p++)
        longest = std::max(longest, line_length_in(job.pass[p]));
    const int64_t filling =
        std::min(wide_blocks(gpu), CUATOM_PASS_REQUESTS * wide_blocks(gpu) / job.outlet.lines);
    return std::max<int64_t>({1, std::min(filling, longest / WARP / gpu.tuning.shortest_wide_part),
                              divide_up(longest, CUATOM_ADDS_BETWEEN_SETTLING / 4)});
}

} // namespace cuatom

#endif
