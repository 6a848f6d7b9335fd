## One Makefile, for GNU make. Each directory lists its files in a local.am, with paths from the
## top (%D%/x.c), inside the conditionals it needs: WITH_CUDA, WITH_FORTRAN, WITH_MPI,
## WITH_MPI_FORTRAN, WITH_CHECK, WITH_MPFR, WITH_OFFLOAD and WITH_OPENMP. Headers go in _SOURCES too.
##
## A library   libcuatom_la_SOURCES += ...; likewise libcuatom_{fortran,mpi,mpi_fortran}_la_SOURCES.
## A program   check_PROGRAMS and TESTS, or EXAMPLES, or BENCHMARKS; SANITIZED as well if
##             compute-sanitizer should run it. It links libcuatom, unless its _LDADD says one of
##             $(LINK_FORTRAN), $(LINK_MPI), $(LINK_MPI_FORTRAN) or $(LDADD) $(CHECK_LIBS).
##             Include paths for CUDA, MPI, check and modules are always set. A program's own
##             _CFLAGS, _FCFLAGS or _LDFLAGS start with $(AM_CFLAGS) and so on.
## CUDA        Put .cu files in _SOURCES, beside C or Fortran, and add $(CUDA_LIBS) to _LDADD.
##             Flags for one file:  %D%/x.o: AM_NVCCFLAGS += --extended-lambda
## fypp        Put x.f90 in _SOURCES and x.fypp in FYPP_TEMPLATES; included files in FYPP_INCLUDES.
## Modules     Order them object to object (b.lo: a.lo; programs already follow the libraries).
##             Those to install go in FORTRAN_MODULES, by name.
## Directives  x_FCFLAGS = $(AM_FCFLAGS) $(OPENACC_FCFLAGS) $(OFFLOAD_FCFLAGS), or OPENMP_FCFLAGS.
## Running     Everything starts in the top build directory through scripts/start, which gives a
##             program in an mpi/ directory four ranks. A .sh test chooses its own number with
##             "$srcdir/scripts/mpirun" RANKS PROGRAM. Scripts, and files that tests read from
##             $srcdir, go in TEST_FILES. Environment: CUATOM_LIBRARY is the path of libcuatom.so.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir)/tests -I$(srcdir) \
    $(CUDA_CPPFLAGS) $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(OPENMP_CFLAGS) $(WARNING_CFLAGS) $(CHECK_CFLAGS) $(MPFR_CFLAGS)
AM_FCFLAGS = $(MODULE_OUTPUT) $(FC_MODINC)mod $(MPI_FCFLAGS) $(WARNING_FCFLAGS)
AM_NVCCFLAGS = -std=c++17 --expt-relaxed-constexpr -Xfatbin=-compress-all \
    -Wno-deprecated-gpu-targets $(JUMP_TABLE_NVCCFLAGS) $(WARNING_NVCCFLAGS)
AM_LDFLAGS = -no-install

LDADD = libcuatom.la -lm
LINK_FORTRAN = libcuatom_fortran.la $(LDADD)
LINK_MPI = libcuatom_mpi.la $(LDADD) $(MPI_LIBS)
LINK_MPI_FORTRAN = libcuatom_mpi_fortran.la libcuatom_mpi.la $(LINK_FORTRAN) $(MPI_FCLIBS)
CUDA_LIBS = -L$(CUDA_LIBDIR) -lcudart_static -lstdc++ -ldl -lpthread -lrt -lm

BENCHMARKS =
CLEANFILES = $(BENCHMARKS)
EXAMPLES =
DISTCLEANFILES = bootstrap.arguments configure.summary
EXTRA_DIST = $(FYPP_TEMPLATES) $(FYPP_INCLUDES) $(TEST_FILES) bootstrap docs rules.mk \
    $(notdir $(wildcard $(srcdir)/*.md)) \
    scripts/check-flags scripts/layers.py scripts/pack-files scripts/pack-run scripts/probes
FORTRAN_MODULES =
FYPP_INCLUDES =
FYPP_TEMPLATES =
SANITIZED =
TESTS =
TEST_FILES = scripts/start scripts/mpirun
check_LTLIBRARIES =
check_PROGRAMS =
noinst_HEADERS =
noinst_LTLIBRARIES =
noinst_PROGRAMS = $(EXAMPLES)
EXTRA_LTLIBRARIES =
EXTRA_PROGRAMS = $(BENCHMARKS)

## ---- Libraries

## current:revision:age. docs/releasing.md says when they change.
C_LIBRARY_VERSION = 1:0:1
FORTRAN_LIBRARY_VERSION = 1:0:0
C_LIBRARY_FLAGS = -version-info $(C_LIBRARY_VERSION) -Wl,-z,defs \
    -Wl,--version-script=abi/$(@:.la=.map)
FORTRAN_LIBRARY_FLAGS = -version-info $(FORTRAN_LIBRARY_VERSION) -Wl,-z,defs \
    -Wl,--version-script=$(srcdir)/abi/fortran.map $(FIND_NEIGHBOURS)
## So that the libraries find each other in an installation that was moved.
FIND_NEIGHBOURS = -Wl,-rpath,'$$ORIGIN'

include_HEADERS = include/cuatom.h include/cuatom_device.cuh
partsincludedir = $(includedir)/cuatom
partsinclude_HEADERS = include/cuatom/combine.cuh include/cuatom/located.cuh \
    include/cuatom/operators.cuh include/cuatom/typed.h include/cuatom/vectors.cuh

lib_LTLIBRARIES = libcuatom.la
pkgconfig_DATA = pkgconfig/cuatom.pc
libcuatom_la_SOURCES =
libcuatom_la_LIBADD = -ldl -lpthread -lm
## A thread that exits runs the library's destructor, so dlclose must leave it loaded.
libcuatom_la_LDFLAGS = $(C_LIBRARY_FLAGS) -Wl,-z,nodelete
EXTRA_libcuatom_la_DEPENDENCIES = abi/libcuatom.map
if WITH_CUDA
## Behind -Wl, libtool does not pass these private archives on to programs.
libcuatom_la_LDFLAGS += -Wl,-L$(CUDA_LIBDIR),-l:libcudart_static.a,$(CXX_RUNTIME) \
    -Wl,-ldl,-lpthread,-lrt,--gc-sections
endif

libcuatom_fortran_la_SOURCES =
libcuatom_fortran_la_LIBADD = libcuatom.la
libcuatom_fortran_la_LDFLAGS = $(FORTRAN_LIBRARY_FLAGS)
EXTRA_libcuatom_fortran_la_DEPENDENCIES = abi/fortran.map
if WITH_FORTRAN
lib_LTLIBRARIES += libcuatom_fortran.la
pkgconfig_DATA += pkgconfig/cuatom-fortran.pc
endif

libcuatom_mpi_la_SOURCES =
libcuatom_mpi_la_LIBADD = libcuatom.la $(MPI_LIBS) -lm
## MPI_Finalize calls the library's attribute callbacks, even after dlclose.
libcuatom_mpi_la_LDFLAGS = $(C_LIBRARY_FLAGS) $(FIND_NEIGHBOURS) -Wl,-z,nodelete
EXTRA_libcuatom_mpi_la_DEPENDENCIES = abi/libcuatom_mpi.map
if WITH_MPI
lib_LTLIBRARIES += libcuatom_mpi.la
pkgconfig_DATA += pkgconfig/cuatom-mpi.pc
endif

libcuatom_mpi_fortran_la_SOURCES =
libcuatom_mpi_fortran_la_LIBADD = libcuatom_mpi.la libcuatom_fortran.la libcuatom.la $(MPI_FCLIBS)
libcuatom_mpi_fortran_la_LDFLAGS = $(FORTRAN_LIBRARY_FLAGS)
EXTRA_libcuatom_mpi_fortran_la_DEPENDENCIES = abi/fortran.map
if WITH_MPI_FORTRAN
lib_LTLIBRARIES += libcuatom_mpi_fortran.la
pkgconfig_DATA += pkgconfig/cuatom-mpi-fortran.pc
endif

if QUICK
REFUSED_GOALS = $(filter-out installcheck,$(filter install%,$(MAKECMDGOALS)))
endif

## ---- Tests and benchmarks

TEST_EXTENSIONS = .sh .py
LOG_COMPILER = $(srcdir)/scripts/start
SH_LOG_COMPILER = $(LOG_COMPILER)
PY_LOG_COMPILER = $(LOG_COMPILER)
AM_TESTS_ENVIRONMENT = export MPIRUN='$(MPIRUN)' PYTHON='$(PYTHON)' \
    CUATOM_LIBRARY='$(abs_builddir)/.libs/libcuatom.so';

## Automake's rule, with one plain line of totals at the end.
check-TESTS:
	@rm -f $(TEST_SUITE_LOG) $(RECHECK_LOGS) $(RECHECK_LOGS:.log=.trs)
	@$(MAKE) $(TEST_SUITE_LOG) TEST_LOGS='$(TEST_LOGS)'; status=$$?; \
	test ! -f $(TEST_SUITE_LOG) || awk '/^# [A-Z]+: +[0-9]+$$/ && !($$2 in n) { n[$$2] = $$3 } \
	    END { printf "%d passed, %d failed, %d skipped\n", \
	        n["PASS:"], n["FAIL:"] + n["ERROR:"], n["SKIP:"] }' $(TEST_SUITE_LOG); \
	exit $$status

.PHONY: run
MAIN_EXAMPLE = examples/mpi/taylor_green
if WITH_MPI_FORTRAN
run: $(MAIN_EXAMPLE)
	@MPIRUN='$(MPIRUN)' $(srcdir)/scripts/mpirun 4 ./$(MAIN_EXAMPLE)
else
run:
	@cat configure.summary; echo "The main example needs MPI from Fortran." >&2; exit 1
endif

## ---- Rules that automake lacks

## It needs to see these two, to take .cu files as sources.
.cu.o:
	$(NVCC_PREPARE) $(NVCC_COMPILE)
.cu.lo:
	$(NVCC_PREPARE) $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(NVCC_COMPILE)

clean-local: clean-generated
distclean-local: distclean-generated
install-data-local: install-fortran-modules
uninstall-local: uninstall-fortran-modules

## The dash leaves this file to make: automake would misread it.
-include $(srcdir)/rules.mk

include abi/local.am
include cmake/local.am
## The kernels take longest to compile, so they start first.
include kernels/local.am
include src/rules/local.am
include src/backend/local.am
include src/check/local.am
include src/expression/local.am
include src/runtime/local.am
include src/ops/local.am
include src/cpu/local.am
include fortran/local.am
include src/mpi/local.am
include fortran/mpi/local.am
include tests/support/local.am
include tests/build/local.am
include tests/bits/local.am
include tests/c/local.am
include tests/expression/local.am
include tests/plan/local.am
include tests/stress/local.am
include tests/standin/local.am
include tests/python/local.am
include tests/fortran/local.am
include tests/mpi/local.am
include tests/device/local.am
include examples/c/local.am
include examples/fortran/local.am
include examples/mpi/local.am
include examples/device/local.am
include bench/cpu/local.am
include bench/fortran/local.am
include bench/mpi/local.am
include bench/peers/local.am
include bench/gpu/local.am
