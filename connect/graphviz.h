/* Drawing with Graphviz's program `dot`, which is looked for on the PATH. Any thread may call. */
#ifndef WEIR_CONNECT_GRAPHVIZ_H
#define WEIR_CONNECT_GRAPHVIZ_H

#include "base/buffer.h"
#include "weir/status.h"

enum { DRAWING_SECONDS_MAX = 30, DRAWING_BYTES_MAX = 64 << 20 };

/* Appends the picture, in the format "svg" or "png". */
WeirStatus graphviz_draw(const Buffer *dot, const char *format, Buffer *out, WeirError *error);

#endif
