/* Media types: reading Content-Type, and choosing by Accept (RFC 9110, section 12.5.1). */
#ifndef WEIR_SERVER_MEDIA_H
#define WEIR_SERVER_MEDIA_H

#include <stdbool.h>
#include <stddef.h>

#include "server/problem.h"
#include "weir/reader.h"

/* Whether the header, which may be NULL, names the type, in any case and with any parameters. */
bool media_is(const char *header, const char *type);

/* False only if the header names a charset that is not UTF-8 or a part of it. */
bool media_is_utf8(const char *header);

typedef struct {
  const char *type;  /* NULL ends a list */
  const char *names; /* its values of `format=`, separated by spaces */
  int format;        /* the caller's */
} Offer;

extern const Offer json_offer;

/* The offer that `format` names if that is not NULL, else the one that `accept` rates highest;
 * of equals, the first. NULL if none will do. */
const Offer *media_choose(const Offer *offers, const char *format, const char *accept);

/* Says what is on offer. Returns false. */
bool media_refuse(const Offer *offers, Problem *problem);

/* The RDF syntax that a Content-Type or a `format=` names. One that says nothing, such as
 * text/plain or none at all, gives WEIR_SYNTAX_GUESS. False if it names something else. */
bool media_syntax(const char *header, WeirSyntax *syntax);

/* The same, for a body that is refused if it cannot be read. */
bool media_read_syntax(const char *header, WeirSyntax *syntax, Problem *problem);

#endif
