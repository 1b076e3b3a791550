/* Which stream each input of a command line feeds. */
#ifndef WEIR_CLI_WIRING_H
#define WEIR_CLI_WIRING_H

#include "cli/options.h"
#include "weir/engine.h"

typedef struct {
  NamedFile file;     /* a bare file has no IRI */
  const char *place;  /* what to open; the file's path is an owned copy, less any password */
  WeirStream *stream; /* set by wiring_connect */
  bool has_items;     /* it has given an event or an error */
} Feed;

/* In command-line order. */
typedef VEC(Feed) Feeds;

/* Takers for a Feeds: of a bare FILE, and of --stream's IRI=FILE. */
const char *feeds_take_file(void *feeds, const char *value);
const char *feeds_take_stream(void *feeds, const char *value);
void feeds_free(Feeds *feeds);

/* Whether events from outside could change what the statements do. */
bool wiring_needs_input(const WeirEngine *engine, const WeirProgram *program);

/* Finds each feed's stream, and warns of a stream that is only read or only fed. An IRI may use the
 * statements' prefixes and base. Complains and returns false if it names no stream even so. */
bool wiring_connect(WeirEngine *engine, const WeirProgram *program, Feeds *feeds);

#endif
