# libstdc++ turns C++ symbols back into names.
AC_DEFUN([HCA_DW], [
  HCA_REQUIRE([DW], [libdw], [libdw-dev])
  AC_CHECK_LIB([stdc++], [__cxa_demangle], [DW_LIBS="$DW_LIBS -lstdc++"],
    [AC_MSG_ERROR([libstdc++ not found (on Debian: g++)])])
])
