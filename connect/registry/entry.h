/* What a registry says of one source, and how that is written: as JSON, and in VoID. */
#ifndef WEIR_CONNECT_REGISTRY_ENTRY_H
#define WEIR_CONNECT_REGISTRY_ENTRY_H

#include "base/buffer.h"
#include "connect/registry/shape.h"
#include "rdf/load.h"

enum { ENTRY_BYTES_MAX = 1 << 20, TITLE_BYTES_MAX = 200 };

#define LEASE_DEFAULT (60 * WEIR_SECOND)
#define LEASE_MIN WEIR_SECOND
#define LEASE_MAX (86400 * WEIR_SECOND)

/* All of it is owned. All zero is an empty one. */
typedef struct {
  char *endpoint; /* an http: or https: URL that speaks the SPARQL Protocol */
  char *title;    /* may be NULL */
  Shape shape;
} SourceEntry;

SourceEntry source_entry_copy(const SourceEntry *entry);
void source_entry_free(SourceEntry *entry);

/* NULL if the text may stand there, else why not. */
const char *source_endpoint_refusal(const char *url);
const char *source_title_refusal(const char *title);

/* Every reader fills an empty entry, which is to be freed either way. */

json_t *source_entry_to_json(const SourceEntry *entry);
WeirStatus source_entry_from_json(SourceEntry *entry, const json_t *object, WeirError *error);

/* From what a provider wrote, as JSON or in any RDF syntax. Whatever is no part of a shape is
 * refused. The endpoint may be missing. */
WeirStatus source_entry_read(SourceEntry *entry, const Buffer *text, WeirSyntax syntax,
                             const char *name, WeirError *error);

/* The description of `subject` in VoID, in the default graph. Then, in the graph that the endpoint
 * names, one blank node that has every class and is its own value of every property: any pattern
 * of variables that the shape allows matches it. `serial` keeps entries' blank nodes apart. */
void source_entry_state(const SourceEntry *entry, Term subject, uint64_t serial, Dict *dict,
                        QuadSink sink, void *data);

/* Appends the value's compact text, with a zero after it, and drops the reference. */
void registry_write_json(Buffer *out, json_t *value);

#endif
