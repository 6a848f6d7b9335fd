/* Sorts the keys of a single tile in one launch, since launches would take longer than the work. */
#include "kernels/particles/pass.cuh"

namespace cuatom {
namespace {

template <class Source>
__global__ void __launch_bounds__(TILE_WARPS *WARP)
    sort_tile(const __grid_constant__ Reading<Source, Pass> reading) {
    const Pass &pass = reading.task;
    const Gathered tile{};
    Ranks &ranks = tile.ranks[warp()];
    if (pass.starts_bins)
        pass.bins_out.start();
    Keys keys(reading.source, pass, 0);
    const auto own_place = [&](int k) { return unsigned(keys.first) + lane() + k * WARP; };
    unsigned particle[KEYS];
    each_item<KEYS>([&](int k) { particle[k] = pass.first_particle + own_place(k); });

#pragma unroll 1
    for (Digit digit = pass.digit;; digit = digit.next(pass.bins)) {
        unsigned rank[KEYS];
        ranks.clear();
        keys.rank(digit, ranks, rank);
        __syncthreads();
        for_values(digit, [&](unsigned d) { tile.offset[d] = Ranks::total(tile.ranks, d); });
        __syncthreads();
        turn_into_starts(tile.offset, digit.values);
        __syncthreads();
        for_values(digit, [&](unsigned d) { Ranks::start_at(tile.ranks, d, tile.offset[d]); });
        __syncthreads();
        each_item<KEYS>([&](int k) {
            if (!has(keys.exist, k))
                return;
            const unsigned place = ranks.count[digit.of(keys[k])] + rank[k];
            tile.bin[place] = keys[k];
            tile.particle[place] = particle[k];
        });
        __syncthreads();
        each_item<KEYS>([&](int k) {
            if (!has(keys.exist, k))
                return;
            keys[k] = tile.bin[own_place(k)];
            particle[k] = tile.particle[own_place(k)];
        });
        if (digit.later_passes == 0)
            break;
    }
    each_item<KEYS>([&](int k) {
        if (has(keys.exist, k))
            pass.permutation[own_place(k)] = int(particle[k]);
    });
    if (pass.bins_out.sizes)
        size_bins(pass, tile.bin, pass.count);
}

} // namespace

cuatom_status sort_one_tile(Workspace &workspace, const ParticlePlan &plan, const KeySource &keys,
                            const Pass &pass) {
    return keys.use([&](const auto &source) {
        return launch_reader<sort_tile<std::decay_t<decltype(source)>>, 1>(
            workspace, {1, plan.warps * WARP, plan.shared_bytes()}, source, pass);
    });
}

} // namespace cuatom
