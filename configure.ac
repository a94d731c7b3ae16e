AC_INIT([Meridian MPI], [0.1.0], [], [meridian-mpi])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
dnl The library is C23. Clang serves the fuzzers.
AC_MSG_CHECKING([whether $CC is new enough])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22
#error
#endif
]])], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([GCC 16 or Clang 22, or a later one, is needed; name it with CC=COMPILER])])
AM_PROG_AR
LT_INIT([disable-static])
AM_PATH_PYTHON([3.9], [], [:])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
dnl Headers only: libfabric is slow to load, so nothing links it.
PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17])
dnl Likewise: libpmix is loaded only under a launcher that needs it.
AC_ARG_WITH([pmix], [AS_HELP_STRING([--without-pmix],
    [leave out the client for PMIx launchers, which is built if libpmix is found])])
AS_CASE([$with_pmix], [no], [],
    [""], [PKG_CHECK_MODULES([PMIX], [pmix >= 3.1], [with_pmix=yes], [with_pmix=no])],
    [yes], [PKG_CHECK_MODULES([PMIX], [pmix >= 3.1])],
    [AC_MSG_ERROR([--with-pmix takes no folder; add the one with pmix.pc to PKG_CONFIG_PATH])])
AS_IF([test "$with_pmix" = yes], [AC_DEFINE([HAVE_PMIX], [1], [Define to build the PMIx client.])])
AM_CONDITIONAL([HAVE_PMIX], [test "$with_pmix" = yes])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing (Debian: uthash-dev)])])

dnl Not AC_PROG_FC, after which libtool spends seconds on a linker that nothing uses.
AC_ARG_VAR([FC], [Fortran compiler: gfortran 8 or later, or "no" to leave Fortran out])
AC_ARG_VAR([FCFLAGS], [Fortran compiler flags])
wanted_fc=$FC
AC_CHECK_TOOL([FC], [gfortran], [no])
AC_MSG_CHECKING([whether to build the Fortran binding])
cat >conftest.F90 <<'END'
#if __GFORTRAN__ && __GNUC__ >= 8 && __SIZEOF_POINTER__ == 8
integer, parameter :: default_kinds = 1 / merge(1, 0, kind(0) == 4 .and. kind(0.0) == 4)
end
#else
#error
#endif
END
AS_IF([test "$FC" != no && $FC $FCFLAGS -c conftest.F90 >&AS_MESSAGE_LOG_FD 2>&1],
    [have_fortran=yes], [have_fortran=no FC=])
rm -f conftest.F90 conftest.o
AC_MSG_RESULT([$have_fortran])
AS_IF([test "$have_fortran" = no && test "${wanted_fc:-no}" != no],
    [AC_MSG_ERROR([FC must be gfortran 8 or later, for 64 bits, with its default kinds])])
dnl A gfortran with a root of its own, as conda's has, could not link what $CC finds on the system.
has_own_root() { test -n "$($1 -print-sysroot 2>/dev/null | tr -d /)"; }
AS_IF([test "$have_fortran" = yes && has_own_root "$FC" && ! has_own_root "$CC"],
    [FC="$FC --sysroot=/"])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])
: "${FCFLAGS=-O2}"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl Tools find the libraries from their own place, so that the install tree can be moved.
bin_to_lib=$(test "$prefix" != NONE || prefix=$ac_default_prefix
    test "$exec_prefix" != NONE || exec_prefix=$prefix
    eval "realpath -ms --relative-to=\"$bindir\" \"$libdir\"")
AC_DEFINE_UNQUOTED([BIN_TO_LIB], ["$bin_to_lib"], [The way from bindir to libdir.])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
