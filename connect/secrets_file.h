/* A file with one secret a line. Blank lines and those that start with '#' are passed over. */
#ifndef WEIR_CONNECT_SECRETS_FILE_H
#define WEIR_CONNECT_SECRETS_FILE_H

#include "base/buffer.h"
#include "sparql/parse/lexer.h"
#include "weir/status.h"

/* Takes a trimmed line. Returns NULL, or why it is refused, without quoting it. */
typedef const char *(*SecretTaker)(void *data, Slice line);

/* The lines lie in `file`, which starts empty and is the caller's to free either way. */
WeirStatus secrets_file_read(const char *path, Buffer *file, SecretTaker take, void *data,
                             WeirError *error);

#endif
