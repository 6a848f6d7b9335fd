# CUATOM_CHECK
# Sets CHECK_CFLAGS and CHECK_LIBS for the unit test framework.
AC_DEFUN([CUATOM_CHECK], [
  CUATOM_FEATURE([check], [C unit tests], [build the tests that use the check framework], [
    PKG_CHECK_MODULES([CHECK], [check >= 0.15], [found=check],
      [missing="pkg-config did not find check 0.15 or later"])])
])
