/* Runs the device header's tests in one process, since CUDA is slow to start. */
#include <cstring>
#include <strings.h>

#include "support.cuh"

namespace {

int checks, failures;

bool is_set(const char *name, const char *value) {
    const char *setting = getenv(name);
    return setting && strcasecmp(setting, value) == 0;
}

__global__ void report_minloc(int *available) {
    *available = CUATOM_HAS_ATOMIC_MINLOC;
}

} // namespace

bool expect(bool holds, const std::string &what) {
    checks++;
    if (!holds && ++failures <= 40)
        printf("failed: %s\n", what.c_str());
    return holds;
}

void require_success(cudaError_t status) {
    if (status != cudaSuccess) {
        printf("CUDA failed: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

void finish() {
    require_success(cudaGetLastError());
    require_success(cudaDeviceSynchronize());
}

bool is_small_run() {
    return is_set("CUATOM_TEST_SIZE", "small");
}

bool has_minloc() {
    const DeviceArray<int> available(1, 0);
    report_minloc<<<1, 1>>>(available.get());
    return available.read()[0];
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        puts("there is no GPU");
        return is_set("CUATOM_REQUIRE_GPU", "1") ? 1 : 77;
    }
    if (!has_minloc())
        puts("leaving out minloc and maxloc, which need sm_90");

    const struct {
        const char *name;
        void (*run)();
    } groups[] = {{"situations", test_situations},
                  {"atomics", test_atomics},
                  {"fast math", test_fast_math},
                  {"blocks", test_blocks},
                  {"streams", test_streams}};
    for (const auto &group : groups) {
        printf("%s\n", group.name);
        group.run();
    }
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}
