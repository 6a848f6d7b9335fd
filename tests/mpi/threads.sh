#!/bin/sh
# Threads of each rank make calls at once, each on its own communicator.
exec "${srcdir:-.}/scripts/mpirun" 2 tests/mpi/suite threads
