# CUATOM_FEATURE(NAME, LABEL, HELP, PROBE, [HELP-SUFFIX])
# An optional part of the build. Adds --with-NAME, the conditional WITH_NAME, the shell variable
# have_NAME and a line of the summary. PROBE sets `missing` to the reason why the part cannot be
# built, or else `found` to a few words on what it will use.
AC_DEFUN([CUATOM_FEATURE], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1$5], [$3 (default: if found)])],
    [], [AS_TR_SH([with_$1])=auto])
  wanted=$AS_TR_SH([with_$1])
  m4_ifblank([$5], [AS_CASE([$wanted], [yes|no|auto], [],
    [AC_MSG_ERROR([--with-$1 takes yes or no, not '$wanted'; see --help for the variables to set])])])
  missing= found=
  AS_IF([test "$wanted" = no], [missing="switched off"], [$4])
  AS_IF([test -z "$missing"], [AS_TR_SH([have_$1])=yes outcome="yes ($found)"],
    [test "$wanted" = no || test "$wanted" = auto], [AS_TR_SH([have_$1])=no outcome="no ($missing)"],
    [AC_MSG_ERROR([--with-$1 was given, but $missing])])
  AM_CONDITIONAL(AS_TR_CPP([WITH_$1]), [test -z "$missing"])
  cuatom_summary="$cuatom_summary
  m4_format([%-18s], [$2]) $outcome"
])

# CUATOM_TRY_LINK(WHAT, LANGUAGE, FLAGS, LIBS, PROGRAM, [IF-IT-LINKS], [IF-NOT])
AC_DEFUN([CUATOM_TRY_LINK], [
  AC_MSG_CHECKING([$1])
  AC_LANG_PUSH([$2])
  cuatom_saved_flags=$[]_AC_LANG_PREFIX[]FLAGS cuatom_saved_libs=$LIBS
  _AC_LANG_PREFIX[]FLAGS="$cuatom_saved_flags $3" LIBS="$4 $LIBS"
  AC_LINK_IFELSE([$5], [cuatom_links=yes], [cuatom_links=no])
  _AC_LANG_PREFIX[]FLAGS=$cuatom_saved_flags LIBS=$cuatom_saved_libs
  AC_LANG_POP([$2])
  AC_MSG_RESULT([$cuatom_links])
  AS_IF([test $cuatom_links = yes], [$6], [$7])
])
