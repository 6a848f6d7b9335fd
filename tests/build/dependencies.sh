#!/bin/bash
# libcuatom.so loads with no CUDA, C++, MPI or Fortran library, and no library holds the start-up
# code of -ffast-math.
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
