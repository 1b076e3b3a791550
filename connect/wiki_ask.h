/* An answer of Semantic MediaWiki's action=ask as triples, with the IRIs of the wiki's own RDF. */
#ifndef WEIR_CONNECT_WIKI_ASK_H
#define WEIR_CONNECT_WIKI_ASK_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "rdf/dict.h"

typedef struct {
  const char *resolver;
  Dict *dict;
  Buffer *out;        /* N-Triples */
  VEC(char *) titles; /* owned: of the rows so far */
} AskReader;

/* `query` is the answer's member of that name. */
void ask_read(AskReader *reader, json_t *query);

#endif
