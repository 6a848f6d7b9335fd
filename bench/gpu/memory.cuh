// Device memory for one row at a time, and the way failures leave a row.
#pragma once

#include <cstdint>
#include <stdexcept>

#include <cuda_runtime.h>

#include "cuatom.h"

namespace bench {

inline void require(cudaError_t error) {
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

inline void require(cuatom_status status) {
    if (status != CUATOM_SUCCESS)
        throw std::runtime_error(cuatom_error_message());
}

// Rows take their buffers from one allocation, and give them all back at once.
void open_arena(int gibibytes);
void clear_arena();
void *take_bytes(int64_t bytes);

template <class T>
T *take(int64_t count) {
    return static_cast<T *>(take_bytes(count * int64_t{sizeof(T)}));
}

template <class T>
T *upload(const T *host, int64_t count) {
    T *device = take<T>(count);
    require(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <class T>
T download(const T *device) {
    T host;
    require(cudaMemcpy(&host, device, sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

template <class T>
constexpr cuatom_type type_of = CUATOM_I8;
template <>
inline constexpr cuatom_type type_of<double> = CUATOM_F64;
template <>
inline constexpr cuatom_type type_of<float> = CUATOM_F32;
template <>
inline constexpr cuatom_type type_of<int32_t> = CUATOM_I32;
template <>
inline constexpr cuatom_type type_of<int64_t> = CUATOM_I64;

template <class T>
cuatom_view vector_view(const T *data, int64_t count) {
    return cuatom_view_vector(data, type_of<T>, count);
}

} // namespace bench
