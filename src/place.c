#include "place.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* From the CUDA driver's ABI. A build without CUDA asks too, so that it can
 * refuse a device address rather than fault on it. */
typedef int (*attribute_query)(unsigned count, const int *attributes, void **values,
                               unsigned long long address);
enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE_ORDINAL = 9 };
enum { TYPE_HOST = 1, TYPE_DEVICE = 2 };

static int read_load_count(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds;
    return 1;
}

static attribute_query loaded_driver(void) {
    static _Atomic(attribute_query) found;
    static _Thread_local unsigned long long loads_at_last_look;
    attribute_query query = found;
    if (query)
        return query;

    /* A dlopen that fails searches the disk, so try only after something new was loaded. */
    unsigned long long loads = 0;
    dl_iterate_phdr(read_load_count, &loads);
    if (loads == loads_at_last_look)
        return NULL;
    loads_at_last_look = loads;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return NULL;
    void *symbol = dlsym(driver, "cuPointerGetAttributes");
    memcpy(&query, &symbol, sizeof query);
    found = query;
    return query;
}

cuatom_place cuatom_locate(const void *address) {
    static const int attributes[] = {MEMORY_TYPE, IS_MANAGED, DEVICE_ORDINAL};
    const cuatom_place host = {CUATOM_MEMORY_HOST, CUATOM_CPU};
    const attribute_query query = loaded_driver();
    int type = 0, managed = 0, device = 0;
    void *values[] = {&type, &managed, &device};
    if (!query || query(3, attributes, values, (uintptr_t)address) != 0)
        return host;
    if (managed)
        return (cuatom_place){CUATOM_MEMORY_MANAGED, device};
    if (type == TYPE_DEVICE)
        return (cuatom_place){CUATOM_MEMORY_DEVICE, device};
    return type == TYPE_HOST ? (cuatom_place){CUATOM_MEMORY_PINNED, device} : host;
}
