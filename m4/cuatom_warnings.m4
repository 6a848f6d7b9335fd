# CUATOM_WARNINGS
# Sets WARNING_CFLAGS, WARNING_FCFLAGS and WARNING_NVCCFLAGS.
AC_DEFUN([CUATOM_WARNINGS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors, as CI does])])
  WARNING_CFLAGS="-Wall -Wextra"
  WARNING_NVCCFLAGS="--compiler-options=-Wall,-Wextra"
  dnl Results are promised to the bit, so reals are compared with == on purpose.
  AS_IF([test "$fc_name" = gfortran], [WARNING_FCFLAGS="-Wall -Wextra -Wno-compare-reals"])
  AS_IF([test "$enable_werror" = yes], [
    WARNING_CFLAGS="$WARNING_CFLAGS -Werror"
    WARNING_FCFLAGS="${WARNING_FCFLAGS:+$WARNING_FCFLAGS -Werror}"
    WARNING_NVCCFLAGS="$WARNING_NVCCFLAGS,-Werror --Werror=all-warnings"])
  AC_SUBST([WARNING_CFLAGS])
  AC_SUBST([WARNING_FCFLAGS])
  AC_SUBST([WARNING_NVCCFLAGS])
])
