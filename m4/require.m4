# HCA_REQUIRE(PREFIX, MODULES, DEBIAN-PACKAGES): sets PREFIX_LIBS, or stops and names the package.
AC_DEFUN([HCA_REQUIRE], [
  PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 not found (on Debian: $3)])])
  HCA_ADD_CPPFLAGS([$$1_CFLAGS])
])

# HCA_OPTIONAL(PREFIX, MODULES, FEATURE, WHAT): --disable-FEATURE, and the conditional WITH_PREFIX.
AC_DEFUN([HCA_OPTIONAL], [
  AC_ARG_ENABLE([$3], [AS_HELP_STRING([--disable-$3], [do not build $4])])
  have_$3=no
  AS_IF([test "$enable_$3" != no], [
    PKG_CHECK_MODULES([$1], [$2], [have_$3=yes], [
      AS_IF([test "$enable_$3" = yes], [AC_MSG_ERROR([$2 not found])])
      AC_MSG_WARN([$2 not found: not building $4])])
    HCA_ADD_CPPFLAGS([$$1_CFLAGS])])
  AM_CONDITIONAL([WITH_$1], [test "$have_$3" = yes])
])

# Other projects' headers are system headers, so that our warnings are about our code.
AC_DEFUN([HCA_ADD_CPPFLAGS], [
  for flag in $1; do
    AS_CASE([$flag], [-I/usr/include], [],
      [-I*], [DEPENDENCY_CPPFLAGS="$DEPENDENCY_CPPFLAGS -isystem ${flag@%:@-I}"])
  done
  AC_SUBST([DEPENDENCY_CPPFLAGS])
])
