AC_INIT([weir], [0.1.0])
AC_CONFIG_SRCDIR([include/weir/weir.h])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_DEFUN([WEIR_IF_CC_TAKES], [
  AC_MSG_CHECKING([whether $CC takes $1])
  weir_kept=$CFLAGS
  CFLAGS="$CFLAGS -Werror $1"
  AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])], [weir_takes=yes], [weir_takes=no])
  CFLAGS=$weir_kept
  AC_MSG_RESULT([$weir_takes])
  AS_IF([test "$weir_takes" = yes], [$2])])

weir_chooses_flags=${CFLAGS+no}
AC_PROG_CC
AS_IF([test "$weir_chooses_flags" != no],
  [WEIR_IF_CC_TAKES([-flto=auto], [CFLAGS="$CFLAGS -flto=auto"])])
# Such objects hold plain code too, which spares each test program a link-time optimisation.
AS_CASE([$CFLAGS], [*-ffat-lto-objects*], [TEST_LDFLAGS='-Xcompiler -fno-lto'])
AC_SUBST([TEST_LDFLAGS])
# Without it, position-independent code may not inline one exported function in another.
WEIR_IF_CC_TAKES([-fno-semantic-interposition], [DIRECT_CALL_CFLAGS=-fno-semantic-interposition])
AC_SUBST([DIRECT_CALL_CFLAGS])
AM_PROG_AR
LT_INIT([disable-static])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

PKG_CHECK_MODULES([CORE], [libxxhash >= 0.8 libpcre2-8 libutf8proc libcrypto zlib raptor2 expat libxml-2.0])
PKG_CHECK_MODULES([TABLES], [jansson])
PKG_CHECK_MODULES([CUNIT], [cunit], [have_cunit=yes], [have_cunit=no])
AM_CONDITIONAL([HAVE_CUNIT], [test "$have_cunit" = yes])

AC_ARG_ENABLE([server],
  [AS_HELP_STRING([--disable-server], [leave out the server, its clients, the database and their libraries])],
  [], [enable_server=yes])
AS_IF([test "$enable_server" != no], [
  PKG_CHECK_MODULES([CONNECT], [libmosquitto >= 2.0 libcurl >= 7.85 jansson])
  PKG_CHECK_MODULES([SERVER], [libmicrohttpd >= 0.9.75 libwebsockets >= 4.1 libuv >= 1.44 jansson
    libssl >= 3.0])
  PKG_CHECK_MODULES([DATABASE], [sqlite3 >= 3.35 liblz4])
  AC_DEFINE([HAVE_SERVER], [1], [Whether the program has its server and clients.])])
AM_CONDITIONAL([HAVE_SERVER], [test "$enable_server" != no])

AC_ARG_WITH([nats],
  [AS_HELP_STRING([--without-nats], [leave out what speaks NATS (built with the server, if found)])],
  [], [with_nats=check])
AS_IF([test "$enable_server" = no], [with_nats=no])
AS_IF([test "$with_nats" != no], [
  PKG_CHECK_MODULES([NATS], [libnats >= 3.4 libssl], [with_nats=yes], [
    AS_IF([test "$with_nats" = yes], [AC_MSG_ERROR([$NATS_PKG_ERRORS])])])])
AS_IF([test "$with_nats" = yes], [AC_DEFINE([HAVE_NATS], [1], [Whether the program speaks NATS.])])
AM_CONDITIONAL([HAVE_NATS], [test "$with_nats" = yes])

AC_ARG_WITH([redland],
  [AS_HELP_STRING([--without-redland], [leave out the storage module for librdf (built if found)])],
  [], [with_redland=check])
AS_IF([test "$with_redland" != no], [
  PKG_CHECK_MODULES([REDLAND], [redland libcurl >= 7.85 jansson], [with_redland=yes], [
    AS_IF([test "$with_redland" = yes], [AC_MSG_ERROR([$REDLAND_PKG_ERRORS])])])])
AM_CONDITIONAL([HAVE_REDLAND], [test "$with_redland" = yes])

AC_CONFIG_FILES([Makefile weir.pc])
AC_OUTPUT
