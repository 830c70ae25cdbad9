AC_DEFUN([HCA_YAML], [HCA_REQUIRE([YAML], [yaml-0.1], [libyaml-dev])])
