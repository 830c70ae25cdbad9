AC_DEFUN([HCA_MNL], [HCA_REQUIRE([MNL], [libmnl], [libmnl-dev])])
