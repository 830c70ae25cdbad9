AC_DEFUN([HCA_CRYPT], [HCA_REQUIRE([CRYPT], [libcrypt], [libcrypt-dev])])
