AC_DEFUN([HCA_GNUTLS], [HCA_REQUIRE([GNUTLS], [gnutls], [libgnutls28-dev])])
