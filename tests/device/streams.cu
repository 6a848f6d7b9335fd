/* Users' kernels and cuatom_atomic_min_f64 lower one target from several streams at once. */
#include <algorithm>
#include <thread>

#include <cuatom.h>

#include "reference.cuh"

namespace {

enum Caller { returning, without_result, block_wide, library, another_library, callers };

__global__ void lower(Caller caller, const double *x, double *target) {
    const double value = x[blockIdx.x * blockDim.x + threadIdx.x];
    if (caller == returning)
        cuatom::atomic_min(target, value);
    else if (caller == without_result)
        cuatom::atomic_store_min(target, value);
    else
        cuatom::block_atomic_min(target, value);
}

/* Folds row r of x into targets[r], on a stream of its own. */
void lower_all(Caller caller, const double *x, long rows, long n, double *targets,
               bool *succeeded) {
    cudaStream_t stream;
    require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cuatom_context *ctx = nullptr;
    bool ok = !cuatom_context_create(&ctx) && !cuatom_set_stream(ctx, stream) &&
              !cuatom_set_async(ctx, 1);
    for (int row = 0; ok && row < rows; row++) {
        if (caller >= library)
            ok = !cuatom_atomic_min_f64(ctx, x + row * n, n, targets + row);
        else
            lower<<<n / 128, 128, 0, stream>>>(caller, x + row * n, targets + row);
    }
    require_success(cudaGetLastError());
    *succeeded = ok && !cuatom_synchronize(ctx);
    if (!*succeeded)
        printf("%s\n", cuatom_error_message());
    cuatom_context_destroy(ctx);
    require_success(cudaStreamDestroy(stream));
}

} // namespace

void test_streams() {
    const long rows = is_small_run() ? 5 : 150, n = is_small_run() ? 256 : 8192;
    std::mt19937 random(n);
    std::vector<double> x, start;
    for (int i = 0; i < callers * rows * n; i++)
        x.push_back(draw<double>(random, Op::min, int(i % n), true));
    /* The callers take turns at holding the minimum. */
    std::vector<double> expected;
    for (int row = 0; row < rows; row++) {
        start.push_back(start_of<double>(Op::min, row));
        expected.push_back(-1e6 - row);
        x[(row % callers * rows + row) * n + random() % n] = expected.back();
    }

    const DeviceArray<double> device_x(x), targets(start);
    finish();
    bool succeeded[callers];
    std::thread threads[callers];
    for (int caller = 0; caller < callers; caller++)
        threads[caller] = std::thread(lower_all, Caller(caller), device_x.get() + caller * rows * n,
                                      rows, n, targets.get(), succeeded + caller);
    for (std::thread &thread : threads)
        thread.join();
    expect(std::count(succeeded, succeeded + callers, true) == callers, "the library's calls");
    expect(targets.read() == expected, "one target lowered from several streams");
}
