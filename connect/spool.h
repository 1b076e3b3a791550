/* What connectors keep on disk: small records, and queues of lines that wait to be sent. */
#ifndef WEIR_CONNECT_SPOOL_H
#define WEIR_CONNECT_SPOOL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

/* Appends up to `length` bytes from `offset` of a file; false if it cannot be read. */
bool file_read_at(int descriptor, uint64_t offset, size_t length, Buffer *out);

/* Appends the text and a line end to a regular file, all or nothing. */
bool file_add_line(int descriptor, const Buffer *text);

/* Puts the file's name on disk, which syncing the file itself does not. */
bool file_sync_name(const char *path);

/* A record of a few bytes, in a file of its own. What is absent of it reads as zeros. */
void record_read(const char *path, void *record, size_t size);
WeirStatus record_write(const char *path, const void *record, size_t size, WeirError *error);

/* As record_write, and it is on disk when this returns. */
WeirStatus record_commit(const char *path, const void *record, size_t size, WeirError *error);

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
