AC_DEFUN([HCA_IBMAD], [HCA_REQUIRE([IBMAD], [libibmad libibumad], [libibmad-dev libibumad-dev])])
