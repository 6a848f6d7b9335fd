/* Plans copies between layouts. */
#ifndef CUATOM_KERNELS_PLAN_COPY_HPP
#define CUATOM_KERNELS_PLAN_COPY_HPP

#include "kernels/plan/bundles.hpp"
#include "kernels/plan/variant.hpp"

namespace cuatom {

struct CopyJob {
    cuatom_operand to;
    cuatom_field from;

    const cuatom_operand &leader() const { return bundled_length(from.x) ? from.x : to; }
};

enum class CopyWay { bundles, strips };

constexpr Variant<CopyWay, CopyJob> COPY_VARIANTS[] = {
    {CopyWay::bundles, "copy.bundles",
     [](const Gpu &, const CopyJob &job) {
         return !job.from.x.program && job.to.type != CUATOM_I8 && bundled_length(job.leader()) > 0;
     }},
    {CopyWay::strips, "copy.strips", always},
};

} // namespace cuatom

#endif
