#!/bin/sh
# The Fortran module on communicators of 1 to 7 ranks.
exec "${srcdir:-.}/scripts/mpirun" 7 tests/mpi/modules
