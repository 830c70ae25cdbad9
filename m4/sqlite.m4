AC_DEFUN([HCA_SQLITE], [HCA_REQUIRE([SQLITE], [sqlite3], [libsqlite3-dev])])
