# The fabric's parts need no library beyond the required ones, but most hosts do without them.
AC_DEFUN([HCA_FABRIC], [
  AC_ARG_ENABLE([fabric],
    [AS_HELP_STRING([--disable-fabric], [do not build the fabric plugin and hcactl topology])])
  AM_CONDITIONAL([WITH_FABRIC], [test "$enable_fabric" != no])
])
