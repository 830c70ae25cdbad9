AC_DEFUN([HCA_CMOCKA], [HCA_OPTIONAL([CMOCKA], [cmocka], [tests], [the unit tests])])
