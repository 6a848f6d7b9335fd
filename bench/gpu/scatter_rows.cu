// Offers into a table: by the header's atomics, one offer a thread, and by the library's scatters.
#include <cmath>

#include <cuda/atomic>

#include "cuatom_device.cuh"
#include "for_each.cuh"
#include "reference.cuh"
#include "row.cuh"

namespace bench {
namespace {

using DeviceAtomic = cuda::atomic_ref<double, cuda::thread_scope_device>;

enum class Way { fetch_min, store_min, atomic_ref_min, atomic_ref_add };

struct Offers {
    const double *x;
    const int32_t *slot;
    double *table;
    int64_t slots;
    Spread spread;

    Offers(int64_t count, Spread values)
        : x(samples<double>(offers, values)),
          slot(samples<int32_t>(offers, Spread::uniform, static_cast<double>(count), 2)),
          table(take<double>(count)), slots(count), spread(values) {}
};

template <Way How>
struct Offer {
    Offers in;

    __device__ void operator()(int64_t i) const {
        double *target = in.table + in.slot[i];
        const double x = in.x[i];
        if constexpr (How == Way::fetch_min) {
            // No old value is negative; one that was would spoil the table.
            if (!(cuatom::atomic_min(target, x) >= 0))
                *target = -1;
        } else if constexpr (How == Way::store_min) {
            cuatom::atomic_store_min(target, x);
        } else if constexpr (How == Way::atomic_ref_min) {
            DeviceAtomic(*target).fetch_min(x, cuda::memory_order_relaxed);
        } else {
            DeviceAtomic(*target).fetch_add(x, cuda::memory_order_relaxed);
        }
    }
};

template <Way How>
struct OfferInStrides {
    Offer<How> offer;
    int64_t threads;

    __device__ void operator()(int64_t first) const {
        for (int64_t i = first; i < offers; i += threads)
            offer(i);
    }
};

// A bulk call picks its own grid, so its peer also gets one that just fills the GPU. There a
// thread can run ahead and spare the others their falling offers.
template <Way How>
Launch in_strides(const Offers &in) {
    int processors = 0, resident = 0;
    require(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    require(cudaDeviceGetAttribute(&resident, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    const int64_t threads = int64_t{processors} * resident;
    return [=] { for_each(threads, OfferInStrides<How>{{in}, threads}); };
}

template <Way PeersWay>
Trial table_trial(const Offers &in, const double *right, double initial, Target target) {
    Trial trial;
    trial.outputs = {
        expect(in.table, right, in.slots, PeersWay == Way::atomic_ref_add ? 1e-10 : 0)};
    trial.outputs[0].initial = filled(in.slots, initial);
    trial.peer = {"atomic_ref", [=] { for_each(offers, Offer<PeersWay>{in}); }, trial.outputs};
    trial.traffic = {Limit::read, 12 * offers};
    trial.target = target;
    return trial;
}

Trial min_trial(const Offers &in, double speedup) {
    const double *right = reference_scatter_min(in.x, in.slot, offers, in.slots).value;
    Trial trial = table_trial<Way::atomic_ref_min>(in, right, INFINITY, {0, speedup, "atomic_ref"});
    trial.peer.shared_as = "atomic_ref.min." + size_name(in.slots) + name_of(in.spread);
    return trial;
}

template <Way How>
Trial header_trial(int64_t slots, Spread spread) {
    const Offers in(slots, spread);
    Trial trial = min_trial(in, slots == 1 ? 20 : 1.6);
    trial.call = [=](cuatom_context *) {
        for_each(offers, Offer<How>{in});
        return CUATOM_SUCCESS;
    };
    return trial;
}

Trial scatter_min_trial(int64_t slots, Spread spread) {
    const Offers in(slots, spread);
    Trial trial = min_trial(in, slots <= 1024 ? 20 : 2.5);
    trial.peer.other_way = in_strides<Way::atomic_ref_min>(in);
    trial.call = [=](cuatom_context *ctx) {
        return cuatom_scatter_min_f64(ctx, in.x, in.slot, offers, in.table, slots);
    };
    return trial;
}

Trial scatter_add_trial(int64_t slots, Spread spread) {
    const Offers in(slots, spread);
    const double *right = reference_histogram<int32_t>(in.slot, nullptr, in.x, offers,
                                                       {slots, 0, static_cast<double>(slots)});
    Trial trial =
        table_trial<Way::atomic_ref_add>(in, right, 0, {0, slots <= 1024 ? 8 : level, "torch"});
    trial.peer.other_way = in_strides<Way::atomic_ref_add>(in);
    trial.call = [=](cuatom_context *ctx) {
        return cuatom_scatter_add_f64(ctx, in.x, in.slot, offers, in.table, slots);
    };
    return trial;
}

Trial scatter_minloc_trial(int64_t slots, Spread spread) {
    const Offers in(slots, spread);
    const Reduced<double> right = reference_scatter_min(in.x, in.slot, offers, slots);
    int64_t *index = take<int64_t>(slots);
    Trial trial = table_trial<Way::atomic_ref_min>(in, right.value, INFINITY, {});
    trial.peer = {};
    trial.outputs.push_back(expect(index, right.index, slots));
    const cuatom_view x = vector_view(in.x, offers), slot = vector_view(in.slot, offers);
    const cuatom_view table = vector_view(in.table, slots), winners = vector_view(index, slots);
    trial.call = [=](cuatom_context *ctx) {
        return cuatom_scatter(ctx, CUATOM_OP_MIN, &x, &slot, nullptr, &table, &winners);
    };
    return trial;
}

void add(Rows &rows, const std::string &name, Trial (*prepare)(int64_t, Spread),
         std::initializer_list<Spread> spreads) {
    for (const Spread spread : spreads)
        for (const int64_t slots : {1, 1024, 1 << 20})
            rows.push_back({name + "." + size_name(slots) + "." + name_of(spread),
                            [=] { return prepare(slots, spread); }});
}

} // namespace

void add_scatter_rows(Rows &rows) {
    constexpr Spread uniform = Spread::uniform, falling = Spread::falling;
    add(rows, "fetch_min", header_trial<Way::fetch_min>, {uniform, falling});
    add(rows, "store_min", header_trial<Way::store_min>, {uniform, falling});
    add(rows, "scatter_min", scatter_min_trial, {uniform, falling});
    add(rows, "scatter_add", scatter_add_trial, {uniform});
    add(rows, "scatter_loc", scatter_minloc_trial, {uniform});
}

} // namespace bench
