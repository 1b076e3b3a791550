/* Reading and writing files, with the care that a crash calls for. */
#ifndef WEIR_CONNECT_FILES_H
#define WEIR_CONNECT_FILES_H

#include <stdbool.h>
#include <stdint.h>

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

/* Says, from errno, why the file cannot be written. */
WeirStatus file_write_failure(const char *path, WeirError *error);

#endif
