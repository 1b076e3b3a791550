/* A CONSTRUCT that gives rows their shape. Its WHERE starts with a variable for each column. */
#ifndef WEIR_CONNECT_TABLES_MAPPING_H
#define WEIR_CONNECT_TABLES_MAPPING_H

#include "connect/tables/emitter.h"

typedef struct Mapping Mapping;

/* Whether the text is a mapping. */
WeirStatus mapping_check(const WeirSource *source, WeirError *error);

/* The source has passed the check, and is borrowed. */
Mapping *mapping_new(const WeirSource *source, const WeirReaderOptions *reading);
void mapping_free(Mapping *mapping);

/* Drops what was compiled for the emitter's batch and columns. Accepts NULL. */
void mapping_forget(Mapping *mapping);

/* Adds to the emitter's event what its columns' values construct. */
void mapping_add_row(Mapping *mapping, Emitter *emitter, Term sensor);

/* Gives the event the time that its triples state, if any; or sets the error. */
void mapping_end_event(Mapping *mapping, Emitter *emitter, WeirError *error);

#endif
