AC_PREREQ([2.69])
AC_INIT([libcuatom], [0.2.0])
AC_CONFIG_SRCDIR([include/cuatom.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

header_version=$(sed -n 's/^#define CUATOM_VERSION_@<:@A-Z@:>@* //p' "$srcdir/include/cuatom.h" | paste -sd. -)
AS_IF([test "$header_version" != "$PACKAGE_VERSION"],
  [AC_MSG_ERROR([include/cuatom.h is version $header_version, but configure.ac says $PACKAGE_VERSION])])

CUATOM_QUICK
AC_PROG_CC
dnl Autoconf would optimise under gfortran alone.
: "${FCFLAGS=-g -O2}"
AC_PROG_FC([gfortran flang flang-new nvfortran ifx])
LT_INIT([disable-static])
AS_IF([test "$enable_shared" = no || test "$enable_static" = yes],
  [AC_MSG_ERROR([libcuatom is built as shared libraries only, which keeps its CUDA runtime private])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_ARG_VAR([PYTHON], [Python 3 with NumPy, for the tests that compare with it])
: "${PYTHON:=python3}"

CUATOM_OPENMP
CUATOM_CUDA
CUATOM_FORTRAN
CUATOM_MPI
CUATOM_MPI_FORTRAN
CUATOM_OFFLOAD
CUATOM_CHECK
CUATOM_MPFR
CUATOM_WARNINGS

AC_CONFIG_FILES([
  Makefile
  abi/libcuatom.map
  abi/libcuatom_mpi.map
  pkgconfig/cuatom.pc
  pkgconfig/cuatom-fortran.pc
  pkgconfig/cuatom-mpi.pc
  pkgconfig/cuatom-mpi-fortran.pc
])
AC_OUTPUT

AS_IF([test "$enable_quick" = yes], [destination="none, since this is a quick build"],
  [destination=$prefix])
cat > configure.summary <<_EOF

libcuatom $PACKAGE_VERSION will be built with:
$cuatom_summary
  Install prefix     $destination

_EOF
cat configure.summary >&AS_MESSAGE_FD
