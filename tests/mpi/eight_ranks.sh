#!/bin/sh
# The C suite on communicators of 1 to 8 ranks, which share the GPU if there is one.
exec "${srcdir:-.}/scripts/mpirun" 8 tests/mpi/suite
