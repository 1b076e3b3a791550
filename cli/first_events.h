/* The attributes of a run's sources, from a look at the first events of its inputs.
 *
 * Only a text that shows a source without naming its attributes asks for them, and only then does
 * the run wait for input before it starts. */
#ifndef WEIR_CLI_FIRST_EVENTS_H
#define WEIR_CLI_FIRST_EVENTS_H

#include "cli/merge.h"
#include "cli/run_settings.h"

typedef struct {
  char *stream;
  Schema schema;
  size_t first_count; /* of its attributes that the first events showed */
} SourceSchema;

/* The caller sets the first two members, which are borrowed. */
typedef struct {
  RunSettings *settings;
  Merge *merge;
  VEC(SourceSchema) sources;
} FirstEvents;

/* It may add standard input to the feeds and the merge. */
AttributeLookup first_events_lookup(FirstEvents *first);

/* Notes what a later batch of that feed shows; the second warns of what came too late. */
void first_events_follow(FirstEvents *first, const Feed *feed, const WeirBatch *batch);
void first_events_warn(const FirstEvents *first);
void first_events_free(FirstEvents *first);

#endif
