AC_DEFUN([HCA_ARCHIVE], [HCA_REQUIRE([ARCHIVE], [libarchive], [libarchive-dev])])
