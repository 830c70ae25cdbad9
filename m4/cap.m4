AC_DEFUN([HCA_CAP], [HCA_REQUIRE([CAP], [libcap], [libcap-dev])])
