# CUATOM_CUDA
# Sets NVCC, CUDA_CPPFLAGS and CUDA_LIBDIR, and defines CUATOM_WITH_CUDA. Needs no GPU.
AC_DEFUN([CUATOM_CUDA], [
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags (default: -O3)])
  : "${NVCCFLAGS=-O3}"
  CUATOM_FEATURE([cuda], [CUDA back end], [build the GPU back end, with the toolkit in DIR], [
    _CUATOM_FIND_NVCC
    AS_IF([test -z "$missing"], [
      CUATOM_CUDA_ARCH
      _CUATOM_TRY_NVCC])
    AS_IF([test -z "$missing"], [
      CUATOM_TRY_LINK([for NVTX], [C], [$CUDA_CPPFLAGS], [-ldl],
        [AC_LANG_PROGRAM([[#include <nvtx3/nvToolsExt.h>]], [[return nvtxRangePop();]])],
        [], [missing="the toolkit lacks nvtx3/nvToolsExt.h; install NVTX, or name its directory in CPPFLAGS"])])],
    [@<:@=DIR@:>@])
  AS_IF([test $have_cuda = yes], [AC_DEFINE([CUATOM_WITH_CUDA])], [CUDA_CPPFLAGS=])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBDIR])
])

AC_DEFUN([_CUATOM_FIND_NVCC], [
  AS_CASE([$with_cuda],
    [yes|auto], [AC_PATH_PROG([NVCC], [${NVCC:-nvcc}], [],
      [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])
      test -x "$NVCC" || missing="nvcc was not found"],
    [NVCC=$with_cuda/bin/nvcc
      test -x "$NVCC" || missing="there is no $NVCC"])
])

# Toolkits are laid out in many ways, so nvcc is asked where its headers and libraries are.
AC_DEFUN([_CUATOM_TRY_NVCC], [
  cat > conftest.cu <<_EOF
@%:@include <cuda/std/cstdint>
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(); }
_EOF
  "$NVCC" $NVCCFLAGS --dryrun conftest.cu 2>&1 | tr -d '"' > conftest.plan
  CUDA_CPPFLAGS=$(sed -n 's/^#. INCLUDES= *-I\(@<:@^ @:>@*\).*/-isystem \1/p' conftest.plan)
  CUDA_LIBDIR=$(sed -n 's/^#. LIBRARIES=.*-L\(@<:@^ @:>@*\) *$/\1/p' conftest.plan)
  AC_MSG_CHECKING([whether $NVCC compiles C++17])
  AS_IF([AC_RUN_LOG(["$NVCC" -std=c++17 $NVCCFLAGS -c conftest.cu -o conftest.o >&2])],
    [AC_MSG_RESULT([yes])
    CUATOM_TRY_LINK([for the static CUDA runtime], [C], [$CUDA_CPPFLAGS],
      [-L$CUDA_LIBDIR -lcudart_static -lstdc++ -ldl -lpthread -lrt],
      [AC_LANG_PROGRAM([[#include <cuda_runtime_api.h>]], [[return cudaDeviceSynchronize();]])],
      [found="$NVCC; $cuda_arch"], [missing="$CC cannot link libcudart_static.a; see config.log"])],
    [AC_MSG_RESULT([no])
    missing="$NVCC cannot compile a kernel; see config.log"])
  rm -f conftest.cu conftest.plan conftest.o
])
