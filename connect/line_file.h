/* A file that lines are appended to. It is opened each time, so that it may be rotated. */
#ifndef WEIR_CONNECT_LINE_FILE_H
#define WEIR_CONNECT_LINE_FILE_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

/* Appends the text and a line end. A regular file has them on disk when this returns. A pipe is
 * waited for, until the flag is set. */
WeirStatus line_file_append(const char *path, const Buffer *text, const _Atomic bool *is_cancelled,
                            WeirError *error);

/* Writes all the bytes to a non-blocking descriptor; false, with errno, if it cannot. */
bool write_patiently(int descriptor, const char *bytes, size_t length,
                     const _Atomic bool *is_cancelled);

#endif
