# CUATOM_MPFR
# Sets MPFR_CFLAGS and MPFR_LIBS for the oracle of the exact-mode tests. No library links it.
AC_DEFUN([CUATOM_MPFR], [
  CUATOM_FEATURE([mpfr], [Exact-mode tests], [build the tests that compare with MPFR], [
    AS_IF([test $have_check = no], [missing="they need the C unit tests"],
      [PKG_CHECK_MODULES([MPFR], [mpfr], [found=MPFR], [missing="pkg-config did not find MPFR"])])])
])
