#!/bin/bash
# Each C library exports exactly the calls that its header declares.
set -euo pipefail

declared() {
    sed -nE 's/^[a-z][a-z_ ]*[ *](cuatom_[a-z0-9_]+)\(.*/\1/p' "${srcdir:?}/include/$1" | sort
}

exported() {
    nm -D --defined-only ".libs/$1" |
        awk '$2 != "A" && $3 !~ /@CUATOM_PRIVATE$/ { sub(/@.*/, "", $3); print $3 }' | sort
}

echo "< is only declared, > is only exported"
declared cuatom.h | grep -x cuatom_minloc_f64
diff <(declared cuatom.h) <(exported libcuatom.so)
if [[ -e .libs/libcuatom_mpi.so ]]; then
    diff <(declared cuatom_mpi.h) <(exported libcuatom_mpi.so)
fi
