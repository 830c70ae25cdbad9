AC_DEFUN([HCA_NCURSES], [HCA_REQUIRE([NCURSES], [ncursesw], [libncurses-dev])])
