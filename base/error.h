/* Filling in and printing a WeirError. The setters accept a NULL error. */
#ifndef WEIR_BASE_ERROR_H
#define WEIR_BASE_ERROR_H

#include <stdarg.h>
#include <stddef.h>

#include "base/buffer.h"
#include "weir/status.h"

/* Clears the error, sets its message, and returns `status`. */
PRINTF_LIKE(3, 4)
WeirStatus error_set(WeirError *error, WeirStatus status, const char *format, ...);
PRINTF_LIKE(3, 0)
WeirStatus error_vset(WeirError *error, WeirStatus status, const char *format, va_list arguments);

/* Adds the place. `file` may be NULL. */
void error_place(WeirError *error, const char *file, unsigned line, unsigned column);

/* Adds the part of the line around `offset`, out of the bytes at hand. */
void error_excerpt(WeirError *error, const char *text, size_t length, size_t offset);

/* Adds both, for a text that is at hand from its first byte. */
void error_locate(WeirError *error, const char *file, const char *text, size_t length,
                  size_t offset);

/* Appends "file:line:column: LABELmessage", the line and a caret. Control characters become
 * '?', so that input cannot drive a terminal. `label` may be NULL. */
void error_format(Buffer *out, const WeirError *error, const char *label);

/* Appends the text with the same care. */
void add_printable(Buffer *out, const char *text);

#endif
