/* Pages for people. Each function appends to a buffer. */
#ifndef WEIR_SERVER_HTML_H
#define WEIR_SERVER_HTML_H

#include "base/buffer.h"

/* For an element's content or a quoted attribute. */
void html_add(Buffer *out, const char *text, size_t length);
void html_add_string(Buffer *out, const char *string);

/* The page up to and including its heading. It needs no closing tags. */
void html_begin(Buffer *out, const char *title);

#endif
