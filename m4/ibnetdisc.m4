AC_DEFUN([HCA_IBNETDISC],
  [HCA_OPTIONAL([IBNETDISC], [libibnetdisc], [fabric], [the fabric plugin and hcactl topology])])
