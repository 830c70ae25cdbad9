AC_DEFUN([HCA_OTF2], [HCA_OPTIONAL([OTF2], [otf2], [otf2], [the otf2 plugin and hcactl trace])])
