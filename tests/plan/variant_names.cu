#include "variant_names.h"

#include "kernels/plan/copy.hpp"
#include "kernels/plan/histogram.hpp"
#include "kernels/plan/pack.hpp"
#include "kernels/plan/passes.hpp"
#include "kernels/plan/reduce.hpp"
#include "kernels/plan/scan.hpp"
#include "kernels/plan/scatter.hpp"

void for_each_variant_name(void (*visit)(const char *name)) {
    const auto list = [&](const auto &table) {
        for (const auto &variant : table)
            visit(variant.name);
    };
    list(cuatom::REDUCE_VARIANTS);
    list(cuatom::MANY_VARIANTS);
    list(cuatom::SCAN_VARIANTS);
    list(cuatom::PACK_VARIANTS);
    list(cuatom::COPY_VARIANTS);
    list(cuatom::HISTOGRAM_VARIANTS);
    list(cuatom::SCATTER_VARIANTS);
}
