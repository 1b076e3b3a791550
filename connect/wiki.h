/* Reading a Semantic MediaWiki, through its API and Special:ExportRDF.
 *
 * Only the wiki's own folder of scripts is asked, redirects included. The same wiki gives the same
 * triples, so reading it again changes nothing in a store. */
#ifndef WEIR_CONNECT_WIKI_H
#define WEIR_CONNECT_WIKI_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "weir/status.h"

typedef struct {
  const char *url;      /* of api.php, or of its folder */
  const char *resolver; /* the start of pages' IRIs; NULL asks the wiki */
  VEC(const char *) asks, pages;
  bool exports; /* the pages that the asks find */
} WikiSource;

/* Appends N-Triples. Between remote_start and remote_stop, as is the next. */
WeirStatus wiki_read(const WikiSource *source, Buffer *out, WeirError *error);

/* A number that changes with each edit, move or deletion. */
WeirStatus wiki_latest_change(const WikiSource *source, int64_t *change, WeirError *error);

#endif
