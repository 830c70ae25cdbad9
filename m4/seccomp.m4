AC_DEFUN([HCA_SECCOMP], [HCA_REQUIRE([SECCOMP], [libseccomp], [libseccomp-dev])])
