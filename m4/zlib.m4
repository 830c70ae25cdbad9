AC_DEFUN([HCA_ZLIB], [HCA_REQUIRE([ZLIB], [zlib], [zlib1g-dev])])
