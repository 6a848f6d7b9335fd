#!/bin/sh
# The C suite on 64 ranks, in host memory. It prints what each call sends.
if [ "$(nproc)" -lt 8 ] && ! printenv CUATOM_TEST_SIZE | grep -qix large; then
    echo "64 ranks need 8 cores, or CUATOM_TEST_SIZE=large"
    exit 77
fi
OMP_NUM_THREADS=1 exec "${srcdir:-.}/scripts/mpirun" 64 tests/mpi/suite whole
