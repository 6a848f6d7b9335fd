/* The cures in docs/device.md, as users write them. compile.sh also builds this
 * file as C++14 with no other flag. */
#include <cmath>

#include "support.cuh"

namespace {

__global__ void lower_tile(int *out) {
    volatile __shared__ int tile[2][4];
    const int x = int(threadIdx.x), y = int(threadIdx.y);
    tile[y][x] = 4 * y + x;
    cuatom::atomic_min(&tile[y][x], 4);
    out[4 * y + x] = tile[y][x];
}

void check_volatile_tile() {
    const DeviceArray<int> out(8, -1);
    lower_tile<<<1, dim3(4, 2)>>>(out.get());
    expect(out.read() == std::vector<int>{0, 1, 2, 3, 4, 4, 4, 4}, "atomic_min on a volatile tile");
}

/* The values are ints, whatever the target is. */
template <class T>
__global__ void offer_literals(volatile T *target, T *old) {
    old[0] = cuatom::atomic_min(target, 4);
    old[1] = cuatom::atomic_add(target, 2);
    old[2] = cuatom::atomic_max(target, 7);
    old[3] = *target;
}

template <class T>
void check_literals(const std::string &type) {
    const DeviceArray<T> target(1, 9), old(4, 0);
    offer_literals<T><<<1, 1>>>(target.get(), old.get());
    expect(old.read() == std::vector<T>{9, 4, 6, 7}, "int literals offered to a volatile " + type);
}

template <class V>
__global__ void swap_neighbours(V *x) {
    volatile __shared__ V tile[2];
    cuatom::store_volatile(&tile[threadIdx.x], x[threadIdx.x]);
    __syncthreads();
    x[threadIdx.x] = cuatom::load_volatile(&tile[1 - threadIdx.x]);
}

template <class V>
void check_vector(const std::string &type) {
    std::vector<unsigned char> bytes, swapped;
    for (size_t i = 0; i < 2 * sizeof(V); i++) {
        bytes.push_back((unsigned char)(1 + i));
        swapped.push_back((unsigned char)(1 + (i + sizeof(V)) % (2 * sizeof(V))));
    }
    const DeviceArray<unsigned char> x(bytes);
    swap_neighbours<<<1, 2>>>((V *)x.get());
    expect(x.read() == swapped, "volatile " + type);
}

template <class T>
__global__ void reverse(T *x) {
    T *tile = cuatom::dynamic_shared<T>();
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

template <class T>
void check_dynamic_shared(const std::string &type) {
    const DeviceArray<T> x(std::vector<T>{1, 2, 3});
    reverse<<<1, 3, 3 * sizeof(T)>>>(x.get());
    expect(x.read() == std::vector<T>{3, 2, 1}, "dynamic shared memory as " + type);
}

/* The static byte comes first in shared memory, and must not misalign the rest. */
__global__ void share_two_arrays(double *out) {
    volatile __shared__ char three;
    double2 *pairs = cuatom::dynamic_shared<double2>();
    int *counts = cuatom::dynamic_shared<int>(blockDim.x * sizeof(double2));
    if (threadIdx.x == 0)
        three = 3;
    pairs[threadIdx.x] = make_double2(threadIdx.x, 0.5);
    counts[threadIdx.x] = 10 * int(threadIdx.x);
    __syncthreads();
    const double2 pair = pairs[1 - threadIdx.x];
    out[threadIdx.x] = pair.x + pair.y + counts[1 - threadIdx.x] + three;
}

void check_two_dynamic_arrays() {
    const DeviceArray<double> out(2, 0);
    share_two_arrays<<<1, 2, 2 * (sizeof(double2) + sizeof(int))>>>(out.get());
    expect(out.read() == std::vector<double>{14.5, 3.5}, "two arrays in dynamic shared memory");
}

__global__ void find_value(const double *x, long long n, double *low) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n)
        cuatom::atomic_store_min(low, x[i]);
}

__global__ void find_index(const double *x, long long n, const double *low,
                           unsigned long long *index) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n && x[i] == *low)
        cuatom::atomic_store_min(index, i);
}

void check_two_passes() {
    std::vector<double> values(1000, 2.0);
    values[0] = NAN;
    values[300] = 0.0;
    values[301] = values[900] = -0.0;
    const DeviceArray<double> x(values), low(1, INFINITY);
    const DeviceArray<unsigned long long> index(1, ~0ULL);
    find_value<<<4, 256>>>(x.get(), 1000, low.get());
    find_index<<<4, 256>>>(x.get(), 1000, low.get(), index.get());
    const double found = low.read()[0];
    expect(found == 0 && std::signbit(found) && index.read()[0] == 300, "minloc in two passes");
}

} // namespace

void test_situations() {
    check_volatile_tile();
#define CHECK(check, ...) check<__VA_ARGS__>(#__VA_ARGS__)
    CHECK(check_literals, double);
    CHECK(check_literals, float);
    CHECK(check_literals, int);
    CHECK(check_literals, unsigned);
    CHECK(check_literals, long);
    CHECK(check_literals, unsigned long);
    CHECK(check_literals, long long);
    CHECK(check_literals, unsigned long long);
    CHECK(check_vector, float2);
    CHECK(check_vector, double2);
    CHECK(check_vector, float3);
    CHECK(check_vector, char2);
    CHECK(check_vector, short1);
    CHECK(check_vector, uchar3);
    CHECK(check_vector, int4);
    CHECK(check_vector, ulonglong3);
    CHECK(check_dynamic_shared, float);
    CHECK(check_dynamic_shared, unsigned);
    check_two_dynamic_arrays();
    check_two_passes();
}
