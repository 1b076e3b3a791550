/* A queue on disk, of the lines that an output has yet to send. */
#ifndef WEIR_CONNECT_SPOOL_H
#define WEIR_CONNECT_SPOOL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

/* One thread may add while another takes. A line stays until it is dropped, across restarts. No
 * two lines may have the same start. */
typedef struct Spool Spool;

enum { SPOOL_START_BYTES = 256 };

/* Appends the start of its last line, if it has one, to `last`. NULL on failure. */
Spool *spool_open(const char *path, Buffer *last, WeirError *error);
void spool_close(Spool *spool);
WeirStatus spool_add(Spool *spool, const Buffer *line, WeirError *error);

/* Puts the lines so far on disk; only then can they be taken. For one thread at a time. */
WeirStatus spool_sync(Spool *spool, WeirError *error);

/* Replaces `lines` by the first, and by those after it that lie within `bytes`, without the last
 * one's end. False if there is none. */
bool spool_first(Spool *spool, size_t bytes, Buffer *lines);
WeirStatus spool_drop(Spool *spool, const Buffer *lines, WeirError *error);

#endif
