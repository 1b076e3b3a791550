/* Bodies that were sent gzipped, with Content-Encoding or as a .gz file. */
#ifndef WEIR_SERVER_UNPACK_H
#define WEIR_SERVER_UNPACK_H

#include "server/problem.h"

bool is_packed(const Buffer *text);

/* Replaces packed text by its content, which may be at most `limit` bytes. Leaves any other. */
bool unpack(Buffer *text, size_t limit, Problem *problem);

#endif
