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

/* For an element's content or a quoted attribute. */
void html_add(Buffer *out, const char *text, size_t length);
void html_add_string(Buffer *out, const char *string);

/* The page up to and including its heading. It needs no closing tags. */
void html_begin(Buffer *out, const char *title);

bool starts_with(const char *string, const char *prefix);

/* Of a query, a clock or a token: 1 to 128 letters, digits, '.', '_' or '-', with no '.' first. */
bool is_plain_name(const char *name);
#define PLAIN_NAME_RULE "1 to 128 letters, digits, '.', '_' or '-'"

/* SHA-256, for keys that a client must not be able to make collide. */
enum { SHA256_WORDS = 4 };
typedef struct {
  uint64_t words[SHA256_WORDS];
} Sha256;

Sha256 digest_of(const void *bytes, size_t length);

/* From the system's source of secrets. */
uint64_t random_word(void);

#endif
