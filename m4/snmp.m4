# net-snmp's own link line adds its MIB modules, and with them sensors, PCI and RPM libraries.
AC_DEFUN([HCA_SNMP], [
  AC_CHECK_LIB([netsnmpagent], [init_agent], [AC_SUBST([SNMP_LIBS], ["-lnetsnmpagent -lnetsnmp"])],
    [AC_MSG_ERROR([net-snmp not found (on Debian: libsnmp-dev)])], [-lnetsnmp])
])
