# CUATOM_OPENMP
# Sets OPENMP_CFLAGS. Without OpenMP the CPU back end keeps its SIMD loops and runs on one thread.
AC_DEFUN([CUATOM_OPENMP], [
  CUATOM_FEATURE([openmp], [OpenMP], [run the CPU back end on several threads], [
    CUATOM_TRY_LINK([whether $CC supports OpenMP], [C], [-fopenmp], [],
      [AC_LANG_PROGRAM([[#include <omp.h>]], [[return omp_get_max_threads();]])],
      [found=-fopenmp], [missing="$CC cannot link a program with -fopenmp"])])
  AS_IF([test $have_openmp = yes], [OPENMP_CFLAGS=-fopenmp],
    [OPENMP_CFLAGS="-fopenmp-simd -Wno-unknown-pragmas"])
  AC_SUBST([OPENMP_CFLAGS])
])
