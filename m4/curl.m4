AC_DEFUN([HCA_CURL], [HCA_REQUIRE([CURL], [libcurl], [libcurl4-gnutls-dev])])
