AC_DEFUN([HCA_JANSSON], [HCA_REQUIRE([JANSSON], [jansson], [libjansson-dev])])
