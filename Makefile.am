ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/include -D_XOPEN_SOURCE=700 $(CORE_CFLAGS)
AM_CPPFLAGS += -DWEIR_LIBRARY_FOLDER='"$(pkgdatadir)/queries"'
AM_CPPFLAGS += $(TABLES_CFLAGS) $(CONNECT_CFLAGS) $(SERVER_CFLAGS) $(DATABASE_CFLAGS)
AM_CPPFLAGS += $(REDLAND_CFLAGS) $(NATS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -pthread

# Only the core goes into a shared library, so nothing else is compiled as position-independent.
AM_LIBTOOLFLAGS = --tag=disable-shared

# The core is compiled once. Programs link libweir.la, which is an archive, so that link-time
# optimisation sees through it. lib/libweir.la is the installed library: the same objects, with
# only the API exported. Its version follows libtool's rules for current:revision:age.
noinst_LTLIBRARIES = libweir.la
libweir_la_SOURCES =
libweir_la_CFLAGS = $(AM_CFLAGS) $(DIRECT_CALL_CFLAGS)
libweir_la_LIBTOOLFLAGS =
libweir_la_LIBADD = $(CORE_LIBS) -lm

lib_LTLIBRARIES = lib/libweir.la
lib_libweir_la_SOURCES =
lib_libweir_la_LIBTOOLFLAGS =
lib_libweir_la_LIBADD = libweir.la
lib_libweir_la_LDFLAGS = -version-info 0:0:0 -no-undefined -export-symbols-regex '^weir_'

pkginclude_HEADERS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = weir.pc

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
include placement/local.am
include connect/local.am
include connect/redland/local.am
include cluster/local.am
include server/local.am
include web/local.am
include cli/local.am
include man/local.am
include queries/local.am
include tests/local.am
include tests/fuzz/local.am
include bench/local.am

# The tarball holds every file that git tracks, so no list can fall behind. MANIFEST stands in for
# git when a tarball is made from a tarball.
dist-hook:
	if test -e '$(srcdir)/.git'; then git -C '$(srcdir)' -c core.quotePath=false ls-files; \
	else cat '$(srcdir)/MANIFEST'; fi >'$(distdir)/MANIFEST'
	chmod -R u+w '$(distdir)'
	(cd '$(srcdir)' && tar -cf - -T -) <'$(distdir)/MANIFEST' >'$(distdir)/tracked.tar'
	cd '$(distdir)' && tar -xf tracked.tar && rm tracked.tar

check-local: $(check_PROGRAMS)
if HAVE_CUNIT
	./unit-tests
endif

installcheck-local:
	CC='$(CC)' $(srcdir)/scripts/check-installed '$(prefix)' '$(libdir)'

.PHONY: test-programs
test-programs: $(check_PROGRAMS)

# For clang-tidy and clangd, which take its paths as relative to the build folder.
CLEANFILES += compile_flags.txt
compile_flags.txt: Makefile
	$(AM_V_GEN)printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(SERD_CFLAGS) -std=c11 >$@
