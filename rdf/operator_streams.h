/* The names of the streams that carry tuples from one operator of a small language to the next.
 *
 * They repeat the data of their sources, so a policy must tell them from other streams, and those
 * of one agent from those of another. */
#ifndef WEIR_RDF_OPERATOR_STREAMS_H
#define WEIR_RDF_OPERATOR_STREAMS_H

#include <string.h>

#include "base/buffer.h"
#include "rdf/percent.h"
#include "rdf/vocab.h"

#define OPERATOR_STREAMS NS_WEIR "flow:"
#define AGENTS_OPERATOR_STREAMS OPERATOR_STREAMS "@"

static inline bool is_agents_operator_stream(const char *iri) {
  return strncmp(iri, AGENTS_OPERATOR_STREAMS, strlen(AGENTS_OPERATOR_STREAMS)) == 0;
}

/* Appends how the streams of the agent's texts start. No agent's start is a prefix of another's. */
static inline void operator_streams_of(Buffer *out, const char *agent) {
  buffer_add_string(out, AGENTS_OPERATOR_STREAMS);
  percent_encode_but(out, agent, strlen(agent), "");
  buffer_add_char(out, '/');
}

#endif
