// Minima and sums of contiguous arrays.
#include <cmath>
#include <memory>
#include <type_traits>

#include "cub_peers.cuh"
#include "reference.cuh"

namespace bench {
namespace {

constexpr Target near_the_limit{0.98};

template <class T>
using Reduction = cuatom_status (*)(cuatom_context *, const T *, int64_t, T *);

// Normal samples have one lowest value, and a sum that does not cancel.
template <class T>
const T *field(int64_t n, Spread spread = Spread::normal) {
    return samples<T>(n, spread, std::is_integral_v<T> ? 1 << 20 : 1);
}

template <class T>
Trial one_read(Target target) {
    Trial trial;
    trial.traffic = {Limit::read, large_n * int64_t{sizeof(T)}};
    trial.scratch_budget = scratch_budget(trial.traffic.bytes);
    trial.target = target;
    return trial;
}

template <class T>
Trial min_trial(Reduction<T> reduce, Target target, int skipped = 0) {
    const T *x = field<T>(large_n + skipped) + skipped;
    T *min = take<T>(1);
    Trial trial = one_read<T>(target);
    trial.call = [=](cuatom_context *ctx) { return reduce(ctx, x, large_n, min); };
    trial.outputs = {expect(min, reference_reduce(CUATOM_MIN, x, Grid(large_n)).value, 1)};
    trial.peer = {"cub", cub_min(x, large_n, min), trial.outputs};
    return trial;
}

Trial atomic_min_trial() {
    Trial trial = min_trial(cuatom_atomic_min_f64, near_the_limit);
    trial.outputs[0].initial = filled(1, INFINITY);
    return trial;
}

Trial minloc_trial(Spread spread, Target target) {
    const double *x = field<double>(large_n, spread);
    const Reduced<double> right = reference_reduce(CUATOM_MIN, x, Grid(large_n));
    double *min = take<double>(1);
    int64_t *index = take<int64_t>(1);
    Trial trial = one_read<double>(target);
    trial.call = [=](cuatom_context *ctx) {
        return cuatom_minloc_f64(ctx, x, large_n, min, index);
    };
    trial.outputs = {expect(min, right.value, 1), expect(index, right.index, 1)};
    trial.peer = {"cub", cub_minloc(x, large_n, min, index), trial.outputs};
    return trial;
}

// CUB adds floats as floats, so it has a tolerance of its own.
template <class T>
Trial sum_trial(Reduction<T> reduce, Target target, double tolerance, double cub_tolerance) {
    const T *x = field<T>(large_n);
    const T *right = reference_reduce(CUATOM_SUM, x, Grid(large_n)).value;
    T *sum = take<T>(1);
    Trial trial = one_read<T>(target);
    trial.call = [=](cuatom_context *ctx) { return reduce(ctx, x, large_n, sum); };
    trial.outputs = {expect(sum, right, 1, tolerance)};
    trial.outputs[0].repeatable = true;
    trial.peer = {"cub", cub_sum(x, large_n, sum), {expect(sum, right, 1, cub_tolerance)}};
    return trial;
}

Trial min_to_host_trial(int n) {
    const double *x = field<double>(n);
    const auto min = std::make_shared<double>();
    double *on_device = take<double>(1);
    Trial trial;
    trial.clock = Clock::wall;
    trial.call = [=](cuatom_context *ctx) { return cuatom_min_f64(ctx, x, n, min.get()); };
    trial.outputs = {expect_on_host(min.get(), reference_reduce(CUATOM_MIN, x, Grid(n)).value, 1)};
    trial.peer = {"cub", then_download(cub_min(x, n, on_device), min.get(), on_device),
                  trial.outputs};
    trial.scratch_budget = scratch_budget(int64_t{8} * n);
    if (n <= 1 << 21)
        trial.target = {0, 1.6, "cub"};
    return trial;
}

} // namespace

void add_reduce_rows(Rows &rows) {
    const Rows whole = {
        {"min.f64", [] { return min_trial(cuatom_min_f64, near_the_limit); }},
        {"minloc.f64", [] { return minloc_trial(Spread::normal, near_the_limit); }},
        {"atomic_min.f64", atomic_min_trial},
        {"sum.f64", [] { return sum_trial(cuatom_sum_f64, near_the_limit, 1e-12, 1e-12); }},
        {"min.f64.unaligned", [] { return min_trial(cuatom_min_f64, {}, 1); }},
        {"minloc.f64.falling", [] { return minloc_trial(Spread::falling, {}); }},
        {"min.f32", [] { return min_trial(cuatom_min_f32, {}); }},
        {"min.i32", [] { return min_trial(cuatom_min_i32, {}); }},
        {"sum.f32", [] { return sum_trial(cuatom_sum_f32, {}, 2e-7, 1e-4); }},
        {"sum.i32", [] { return sum_trial(cuatom_sum_i32, {}, 0, 0); }},
    };
    rows.insert(rows.end(), whole.begin(), whole.end());
    for (const int n : {1 << 12, 1 << 18, 1 << 21, 1 << 24})
        rows.push_back({"min.to_host." + size_name(n), [=] { return min_to_host_trial(n); }});
}

} // namespace bench
