/* Parts for nodes that are no weir. Each function appends a part's text and returns NULL, or else
 * returns what stands in the way, in words that follow "it". */
#ifndef WEIR_PLACEMENT_TARGETS_H
#define WEIR_PLACEMENT_TARGETS_H

#include "placement/query.h"

typedef struct {
  const GlobalQuery *query;
  const Gate *gate;       /* or NULL, and then the jobs */
  const Job *const *jobs; /* each reads what the one before emits; SQL takes one */
  size_t job_count;
  const char *label;
  const char *published_as; /* the IRI of the stream that takes its results; may be NULL */

  /* SQL's. */
  const char *name;
  const char *(*stream_name)(void *data, Term stream);
  void *data;
} ForeignPart;

const char *target_write_sql(const ForeignPart *part, Buffer *out);

/* `memory` is set to the bytes of static memory that the code takes on an 8-bit processor. */
const char *target_write_c(const ForeignPart *part, Buffer *out, double *memory);

#endif
