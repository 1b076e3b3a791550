/* What connectors keep on disk: small records, and queues of lines that wait to be sent. */
#ifndef WEIR_CONNECT_SPOOL_H
#define WEIR_CONNECT_SPOOL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

/* Appends up to `length` bytes from `offset` of a file; false if it cannot be read. */
bool file_read_at(int descriptor, uint64_t offset, size_t length, Buffer *out);

/* Appends the text and a line end to a file, all or nothing. */
bool file_add_line(int descriptor, const Buffer *text);

/* A record of a few bytes, in a file of its own. One that is absent reads as zeros. */
void record_read(const char *path, void *record, size_t size);
WeirStatus record_write(const char *path, const void *record, size_t size, WeirError *error);

/* One thread may add while another takes. A line stays until it is dropped, across restarts. */
typedef struct Spool Spool;

Spool *spool_open(const char *path, WeirError *error); /* NULL on failure */
void spool_close(Spool *spool);
WeirStatus spool_add(Spool *spool, const Buffer *line, WeirError *error);

/* Replaces `line` by the first, without its end; false if there is none. */
bool spool_first(Spool *spool, Buffer *line);
WeirStatus spool_drop(Spool *spool, const Buffer *line, WeirError *error);

#endif
