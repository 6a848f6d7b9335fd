/* What the device header's tests share: checks, device arrays and sizes. */
#ifndef CUATOM_TESTS_DEVICE_SUPPORT_CUH
#define CUATOM_TESTS_DEVICE_SUPPORT_CUH

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <cuatom_device.cuh>

void test_atomics();
void test_fast_math();
void test_blocks();
void test_situations();
void test_streams();

/* Counts a check, and reports it if it fails. */
bool expect(bool holds, const std::string &what);
void require_success(cudaError_t status);
/* Waits for the kernels launched so far. */
void finish();

bool is_small_run();
/* Whether the code that this GPU runs has the minloc and maxloc forms. */
bool has_minloc();

template <class T>
class DeviceArray {
  public:
    explicit DeviceArray(const std::vector<T> &values) : size(values.size()) {
        require_success(cudaMalloc(&data, size * sizeof(T)));
        require_success(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyDefault));
    }
    DeviceArray(size_t count, T value) : DeviceArray(std::vector<T>(count, value)) {}
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() { cudaFree(data); }

    T *get() const { return data; }
    std::vector<T> read() const {
        finish();
        std::vector<T> values(size);
        require_success(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDefault));
        return values;
    }

  private:
    T *data = nullptr;
    size_t size;
};

#endif
