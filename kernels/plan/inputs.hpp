/* What a kernel reads of a job, and which kinds of source can read it. */
#ifndef CUATOM_KERNELS_PLAN_INPUTS_HPP
#define CUATOM_KERNELS_PLAN_INPUTS_HPP

#include "kernels/plan/gpu.hpp"
#include "kernels/plan/layout.hpp"

namespace cuatom {

constexpr int MOST_COMPANIONS = 3;

struct Inputs {
    const cuatom_field &field;
    /* Read at the same places as the field: weights, slots, further variables. */
    const cuatom_operand *companion[MOST_COMPANIONS] = {};
    const cuatom_operand *segments = nullptr;
    bool joined = false;   /* the lines are read end to end, as one */
    bool quiet = false;    /* a later pass decides which spoiled values count */
    int64_t lookahead = 0; /* places that expressions prefetch ahead */
    int64_t step = WARP;   /* between the places of a thread's items: along a row, or at most */

    explicit Inputs(const cuatom_field &field) : field(field) {}

    static Inputs of(const cuatom_scan_job &job) {
        Inputs inputs(job.field);
        inputs.segments = &job.segments;
        return inputs;
    }

    static Inputs of(const cuatom_scatter_job &job) {
        Inputs inputs(job.field);
        inputs.companion[0] = &job.slot;
        return inputs;
    }

    static constexpr int WEIGHTS = CUATOM_MAX_VARIABLES - 1;

    static Inputs of(const cuatom_histogram_job &job) {
        Inputs inputs(job.field);
        for (int v = 0; v < WEIGHTS; v++)
            inputs.companion[v] = &job.other[v];
        inputs.companion[WEIGHTS] = &job.weights;
        return inputs;
    }

    static bool has(const cuatom_operand *operand) { return operand && operand->type; }

    bool have_companions() const {
        return std::any_of(companion, companion + MOST_COMPANIONS, has);
    }

    /* Arrays in any layout, with masks and segments of 8 or 32 bits. The rest is computed. */
    bool are_stored() const {
        const auto is_stored = [](const cuatom_operand *each) {
            return !has(each) || !each->program;
        };
        const auto is_stored_flag = [](const cuatom_operand *each) {
            return !has(each) ||
                   (!each->program && (each->type == CUATOM_I8 || each->type == CUATOM_I32));
        };
        return is_stored(&field.x) && is_stored_flag(&field.mask) && is_stored_flag(segments) &&
               std::all_of(companion, companion + MOST_COMPANIONS, is_stored);
    }

    /* Every element counts as it is, and only a line's start begins a segment. */
    bool are_unselected() const {
        return !field.mask.type && cuatom_ignores_values(&field.filter) && !has(segments);
    }

    /* One stored array alone, unselected and in element order, whose lines have no gaps. */
    bool are_even() const {
        return are_unselected() && !field.x.program && !field.places && field.x.along.rank == 1 &&
               !have_companions();
    }

    /* The same as one line of adjacent elements. */
    bool are_dense() const {
        return are_even() && field.x.across.count == 1 &&
               field.x.along.stride[0] == cuatom_type_size(field.x.type);
    }
};

} // namespace cuatom

#endif
