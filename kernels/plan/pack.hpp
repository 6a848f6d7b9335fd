/* Plans packs. */
#ifndef CUATOM_KERNELS_PLAN_PACK_HPP
#define CUATOM_KERNELS_PLAN_PACK_HPP

#include "kernels/plan/bundles.hpp"
#include "kernels/plan/variant.hpp"

namespace cuatom {

enum class PackWay { bundles, tiles };

inline const cuatom_operand &leader_of(const cuatom_pack_job &job) {
    return job.field.x.type ? job.field.x : job.field.mask;
}

constexpr Variant<PackWay, cuatom_pack_job> PACK_VARIANTS[] = {
    {PackWay::bundles, "pack.bundles",
     [](const Gpu &, const cuatom_pack_job &job) { return bundled_length(leader_of(job)) > 0; }},
    {PackWay::tiles, "pack.tiles", always},
};

struct PackTiling {
    static constexpr int LONGEST_SLAB = WARP * WARP; /* a lane keeps its choices in a word */

    int64_t tiles;
    int warps, slab;
};

/* A warp's strips wait for each other, so a small input has one to a warp. */
inline PackTiling tile_pack(const Gpu &gpu, int64_t count) {
    const int64_t resident = int64_t(TILE_WARPS) * TILES_PER_MULTIPROCESSOR * gpu.multiprocessors;
    const int slab = count <= STRIP * resident ? STRIP : PackTiling::LONGEST_SLAB;
    const int64_t slabs = std::max<int64_t>(1, divide_up(count, slab));
    const auto warps = int(std::min<int64_t>(slabs, TILE_WARPS));
    return {divide_up(slabs, warps), warps, slab};
}

} // namespace cuatom

#endif
