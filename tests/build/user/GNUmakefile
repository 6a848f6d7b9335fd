# Programs outside the tree, each built on one installed package.
MPICC ?= mpicc
MPIFC ?= mpifort

# The run-time path spares the program LD_LIBRARY_PATH.
flags = $(shell pkg-config --cflags --libs $1) -Wl,-rpath,$(shell pkg-config --variable=libdir $1)

version: version.c
	$(CC) -std=c99 -pedantic-errors -o $@ $< $(call flags,cuatom)

minimum: minimum.f90
	$(FC) -o $@ $< $(call flags,cuatom-fortran)

taylor_green_c: taylor_green_c.c
	$(MPICC) -o $@ $< $(call flags,cuatom-mpi) -lm

taylor_green: taylor_green.f90
	$(MPIFC) -o $@ $< $(call flags,cuatom-mpi-fortran)
