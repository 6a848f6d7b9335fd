/* Plans histograms. */
#ifndef CUATOM_KERNELS_PLAN_HISTOGRAM_HPP
#define CUATOM_KERNELS_PLAN_HISTOGRAM_HPP

#include "kernels/plan/inputs.hpp"
#include "kernels/plan/table.hpp"
#include "kernels/plan/variant.hpp"

namespace cuatom {

enum class HistogramWay { exact_weights, weights, few_plain, narrow_plain, plain, counts };

/* The commonest histogram: one stored variable in even bins, with nothing else asked, and numbers
 * that fit 32 bits. */
inline bool counts_plainly(const Gpu & /*gpu*/, const cuatom_histogram_job &job) {
    const cuatom_axis_job &axis = job.axis[0];
    const cuatom_integer_bins &integer = axis.bins.integer;
    const int type = job.field.x.type;
    const bool quick = axis.bins.lookup == CUATOM_LOOKUP_EVEN
                           ? axis.bins.even.guessable && type != CUATOM_I64 &&
                                 axis.bins.even.rounded == (type == CUATOM_F32)
                           : axis.bins.lookup == CUATOM_LOOKUP_INTEGER &&
                                 integer.width <= UINT32_MAX && cuatom_fits(integer.lo, type) &&
                                 cuatom_fits(integer.hi, type);
    const Inputs inputs = Inputs::of(job);
    return quick && job.cells <= INT32_MAX && !axis.range && !axis.outside && inputs.are_stored() &&
           !inputs.have_companions();
}

inline bool counts_plainly_in_32_bits(const Gpu &gpu, const cuatom_histogram_job &job) {
    return counts_plainly(gpu, job) && job.field.x.along.count <= UINT32_MAX;
}

constexpr Variant<HistogramWay, cuatom_histogram_job> HISTOGRAM_VARIANTS[] = {
    {HistogramWay::exact_weights, "histogram.exact_weights",
     [](const Gpu &, const cuatom_histogram_job &job) { return job.exact.bit_range != nullptr; }},
    {HistogramWay::weights, "histogram.weights",
     [](const Gpu &, const cuatom_histogram_job &job) { return job.weights.type != 0; }},
    {HistogramWay::few_plain, "histogram.few_plain",
     [](const Gpu &gpu, const cuatom_histogram_job &job) {
         return counts_plainly_in_32_bits(gpu, job) && job.cells <= CONTROL_SLOTS &&
                !job.accumulate && !job.axis[0].edges;
     }},
    {HistogramWay::narrow_plain, "histogram.narrow_plain",
     [](const Gpu &gpu, const cuatom_histogram_job &job) {
         return counts_plainly_in_32_bits(gpu, job) &&
                job.cells >= gpu.tuning.fewest_narrow_cells &&
                job.field.x.along.count >= gpu.tuning.samples_per_cell_for_windows * job.cells &&
                job.field.x.along.count >= gpu.tuning.fewest_narrow_samples;
     }},
    {HistogramWay::plain, "histogram.plain", counts_plainly},
    {HistogramWay::counts, "histogram.counts", always},
};

struct AxisPlan {
    cuatom_axis_job job;
    cuatom_bins *fitted = nullptr; /* where bins over the data's range are left */
    int guide_cells = 0;           /* 0 for no guide */
    /* Offsets in dynamic shared memory; edges_at < 0 if the edges stay out. */
    int guide_at = 0, edges_at = -1;

    constexpr bool has_stored_edges() const {
        return job.bins.lookup == CUATOM_LOOKUP_LOG || job.bins.lookup == CUATOM_LOOKUP_GIVEN;
    }
};

/* Puts guides and edges at the end of `shared` bytes, and returns what is left for the table. */
inline int lay_out_guides(const Gpu &gpu, AxisPlan *axes, int variables, int shared) {
    const int share = shared / 2 / variables;
    for (AxisPlan *axis = axes; axis < axes + variables; axis++) {
        const int64_t bins = axis->job.bins.bins, edge_bytes = (bins + 1) * int64_t(sizeof(double));
        if (!axis->has_stored_edges() || bins >= INT32_MAX)
            continue;
        const int64_t cells =
            std::min<int64_t>(gpu.tuning.guide_cells_per_bin * bins, share / 8 - 1);
        axis->guide_cells = std::max(int(cells) | 1, 3);
        axis->guide_at = shared -= (axis->guide_cells + 1) * int(sizeof(int));
        if (edge_bytes <= share / 2)
            axis->edges_at = shared -= int(edge_bytes);
    }
    return shared;
}

} // namespace cuatom

#endif
