/* An event that has been read, as TriG again. */
#ifndef WEIR_CLI_EVENT_TEXT_H
#define WEIR_CLI_EVENT_TEXT_H

#include "base/buffer.h"
#include "rdf/batch.h"

/* The time comes first, whichever property gave it, so that a reader acts at the closing brace. */
void write_event(Buffer *out, const WeirBatch *batch, const BatchItem *item, WeirTime time);

#endif
