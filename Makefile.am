# One make for the whole tree. Each folder's local.am adds to the lists below.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/tests $(DEPENDENCY_CPPFLAGS) \
	-DPKGLIBDIR='"$(pkglibdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden \
	-Wall -Wextra -Wconversion -Wshadow $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# A plugin is a program linked with these flags, so the build needs no libtool.
PLUGIN_LINK = $(AM_LDFLAGS) -shared
plugindir = $(pkglibdir)/plugins

pkginclude_HEADERS = src/plugin.h
bin_PROGRAMS =
pkglibexec_PROGRAMS =
plugin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE

# Unit tests go in both check_PROGRAMS and TESTS; programs that tests drive go in the first alone.
check_PROGRAMS =
check_LIBRARIES =
TESTS =

# libFuzzer targets, which scripts/fuzz builds.
EXTRA_PROGRAMS =
FUZZER_LINK = $(AM_LDFLAGS) -fsanitize=fuzzer
CLEANFILES += $(EXTRA_PROGRAMS)

include src/common/local.am
include src/core/local.am
include src/collector/local.am
include src/journal/local.am
include src/http/local.am
include src/snmp/local.am
include src/daemon/local.am
include src/hcactl/local.am
include src/reference/local.am
include src/mad/local.am
include src/phy/local.am
include src/topology/local.am
include src/trace/local.am
include src/jobctl/local.am
include src/plugins/hca/local.am
include src/eeprom/local.am
include src/plugins/openmp/local.am
include src/plugins/fabric/local.am
include src/plugins/otf2/local.am
include src/bundle/local.am
include dashboards/local.am
include packaging/local.am
include packaging/slurm/local.am
include tests/local.am

# `make bench BENCH=trace` runs bench/bench_trace.py alone.
BENCH = *
bench: all $(check_PROGRAMS)
	$(srcdir)/scripts/install-packages run test all bench
	@for script in $(srcdir)/bench/bench_$(BENCH).py; do \
		HCA_BUILD=$(abs_builddir) /usr/bin/python3 -B $$script || exit; \
	done

.PHONY: bench
