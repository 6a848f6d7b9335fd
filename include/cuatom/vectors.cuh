/* Part of cuatom_device.cuh: copies built-in vectors a component at a time, since
 * their assignment operators do not take volatile. */
#ifndef CUATOM_VECTORS_CUH
#define CUATOM_VECTORS_CUH

namespace cuatom {
namespace detail {

/* component_x<V> and the others copy that member if V has it, and count its bytes. */
#define CUATOM_COMPONENT(name)                                                                     \
    template <class V, class = void>                                                               \
    struct component_##name {                                                                      \
        static constexpr size_t size = 0;                                                          \
        template <class To, class From>                                                            \
        static __host__ __device__ void copy(To &, From &) {}                                      \
    };                                                                                             \
    template <class V>                                                                             \
    struct component_##name<V, decltype(void(sizeof(V::name)))> {                                  \
        static constexpr size_t size = sizeof(V::name);                                            \
        template <class To, class From>                                                            \
        static __host__ __device__ void copy(To &to, From &from) {                                 \
            to.name = from.name;                                                                   \
        }                                                                                          \
    }
CUATOM_COMPONENT(x);
CUATOM_COMPONENT(y);
CUATOM_COMPONENT(z);
CUATOM_COMPONENT(w);
#undef CUATOM_COMPONENT

template <class V, class To, class From>
__host__ __device__ __forceinline__ void copy_vector(To &to, From &from) {
    constexpr size_t covered =
        component_x<V>::size + component_y<V>::size + component_z<V>::size + component_w<V>::size;
    static_assert(covered == sizeof(V),
                  "cuatom::load_volatile and store_volatile take vectors such as float2, whose "
                  "only members are x, y, z and w; a volatile scalar can simply be assigned");
    component_x<V>::copy(to, from);
    component_y<V>::copy(to, from);
    component_z<V>::copy(to, from);
    component_w<V>::copy(to, from);
}

} // namespace detail
} // namespace cuatom

#endif
