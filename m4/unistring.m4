AC_DEFUN([HCA_UNISTRING], [
  AC_SEARCH_LIBS([u8_strmbtouc], [unistring], [],
    [AC_MSG_ERROR([libunistring not found (on Debian: libunistring-dev)])])
])
