#!/bin/bash
# libcuatom.so loads with no CUDA, C++, MPI or Fortran library, and no library holds the start-up
# code of -ffast-math. The C libraries outlast dlclose, because threads and MPI call back into them.
set -euo pipefail

needed=$(readelf -d .libs/libcuatom.so | grep NEEDED)
echo "$needed"
if grep -E 'lib(cud|stdc\+\+|mpi|gfortran|flang)' <<<"$needed"; then
    echo "libcuatom.so must not need these"
    exit 1
fi
if nm -A .libs/libcuatom*.so | grep -w set_fast_math; then
    echo "loading these would flush the caller's subnormal numbers to zero"
    exit 1
fi
for library in .libs/libcuatom{,_mpi}.so; do
    [[ ! -e $library ]] || readelf -d "$library" | grep NODELETE
done
