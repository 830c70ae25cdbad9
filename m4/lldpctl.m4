# Only its headers: the hca plugin loads the library if lldpd runs.
AC_DEFUN([HCA_LLDPCTL], [HCA_REQUIRE([LLDPCTL], [lldpctl], [liblldpctl-dev])])
