/* Redland's nodes to SPARQL text, and back from SPARQL's JSON results.
 *
 * SPARQL cannot name a stored blank node. So Redland's are stored as IRIs that come back as blank
 * nodes, and the server's own come back with labels that mark them as foreign. */
#ifndef WEIR_CONNECT_REDLAND_NODES_H
#define WEIR_CONNECT_REDLAND_NODES_H

#include <jansson.h>
#include <librdf.h>
#include <stdbool.h>

#include "base/buffer.h"

/* Whether it is one of the server's own blank nodes. It may be NULL. */
bool node_is_foreign(librdf_node *node);

/* Appends the node and a space. Returns NULL, or why it cannot be written. */
const char *node_write(Buffer *out, librdf_node *node);

/* The caller owns it. NULL if `term` is. */
librdf_node *node_read(librdf_world *world, const json_t *term);

#endif
