ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/include -D_XOPEN_SOURCE=700 $(CORE_CFLAGS)
AM_CPPFLAGS += -DWEIR_LIBRARY_FOLDER='"$(pkgdatadir)/queries"'
AM_CPPFLAGS += $(TABLES_CFLAGS) $(CONNECT_CFLAGS) $(SERVER_CFLAGS) $(DATABASE_CFLAGS)
AM_CPPFLAGS += $(REDLAND_CFLAGS) $(NATS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -pthread

lib_LTLIBRARIES = libweir.la
libweir_la_SOURCES =
libweir_la_LIBADD = $(CORE_LIBS) -lm
pkginclude_HEADERS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = weir.pc

noinst_LTLIBRARIES =
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST =

include include/local.am
include base/local.am
include rdf/local.am
include store/local.am
include sparql/local.am
include rete/local.am
include engine/local.am
include database/local.am
include dialects/local.am
include connect/local.am
include connect/redland/local.am
include server/local.am
include web/local.am
include cli/local.am
include man/local.am
include queries/local.am
include tests/local.am
include bench/local.am

EXTRA_DIST += LICENSE README.md pyproject.toml bench docs examples mediawiki scripts tests

dist-hook:
	find $(distdir) -type d \( -name __pycache__ -o -name node_modules \) -prune -exec rm -rf {} +

.PHONY: test-programs
test-programs: $(check_PROGRAMS)

# For clang-tidy and clangd, which take its paths as relative to the build folder.
CLEANFILES += compile_flags.txt
compile_flags.txt: Makefile
	$(AM_V_GEN)printf '%s\n' $(DEFS) $(AM_CPPFLAGS) -std=c11 >$@
