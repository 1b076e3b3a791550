/* Clients' text, made safe for where it goes. Each `add` appends to a buffer. */
#ifndef WEIR_SERVER_TEXT_H
#define WEIR_SERVER_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "weir/status.h"

/* A JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD: a WebSocket peer closes
 * the connection at the first one. */
void json_add_string(Buffer *out, const char *string);

/* These append `"name":value` to an open object, after a comma unless it is the first member. */
void json_add_name(Buffer *out, const char *name);
void json_add_text(Buffer *out, const char *name, const char *string);
void json_add_strings(Buffer *out, const char *name, const char *const *strings, size_t count);
void json_add_count(Buffer *out, const char *name, uint64_t count);
void json_add_flag(Buffer *out, const char *name, bool flag);
void json_add_time(Buffer *out, const char *name, WeirTime time); /* null for WEIR_NO_TIME */

/* Members that were written apart. There may be none. */
void json_add_members(Buffer *out, const char *members, size_t length);

/* A comma, unless an array or object has just been opened. */
void json_add_separator(Buffer *out);

bool starts_with(const char *string, const char *prefix);

/* Of a query, a clock or a token: 1 to 128 letters, digits, '.', '_' or '-', with no '.' first. */
bool is_plain_name(const char *name);
#define PLAIN_NAME_RULE "1 to 128 letters, digits, '.', '_' or '-'"

#endif
