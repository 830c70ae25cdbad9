AC_DEFUN([HCA_MICROHTTPD], [HCA_REQUIRE([MICROHTTPD], [libmicrohttpd >= 0.9.72], [libmicrohttpd-dev])])
