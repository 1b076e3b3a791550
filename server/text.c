#include "server/text.h"

#include <utf8proc.h>

#include "rdf/calendar.h"
#include "rdf/write.h"

void json_add_string(Buffer *out, const char *string) {
  if (!string) {
    buffer_add_string(out, "null");
    return;
  }
  size_t ascii = 0;
  while ((signed char)string[ascii] > 0)
    ascii++;
  if (!string[ascii]) {
    write_json_string(out, string, ascii);
    return;
  }
  Buffer valid = {0};
  for (size_t left = strlen(string); left;) {
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)string, (utf8proc_ssize_t)left, &character);
    if (size > 0)
      buffer_add(&valid, string, (size_t)size);
    else
      buffer_add_string(&valid, "\xef\xbf\xbd");
    size_t taken = size > 0 ? (size_t)size : 1;
    string += taken;
    left -= taken;
  }
  write_json_string(out, buffer_string(&valid), valid.length);
  buffer_free(&valid);
}

void json_add_separator(Buffer *out) {
  if (out->length && out->bytes[out->length - 1] != '{' && out->bytes[out->length - 1] != '[')
    buffer_add_char(out, ',');
}

void json_add_members(Buffer *out, const char *members, size_t length) {
  if (length)
    json_add_separator(out);
  buffer_add(out, members, length);
}

void json_add_name(Buffer *out, const char *name) {
  json_add_separator(out);
  buffer_add_char(out, '"');
  buffer_add_string(out, name);
  buffer_add_string(out, "\":");
}

void json_add_text(Buffer *out, const char *name, const char *string) {
  json_add_name(out, name);
  json_add_string(out, string);
}

void json_add_strings(Buffer *out, const char *name, const char *const *strings, size_t count) {
  json_add_name(out, name);
  buffer_add_char(out, '[');
  for (size_t i = 0; i < count; i++) {
    json_add_separator(out);
    json_add_string(out, strings[i]);
  }
  buffer_add_char(out, ']');
}

void json_add_count(Buffer *out, const char *name, uint64_t count) {
  char digits[20];
  size_t first = sizeof digits;
  do {
    digits[--first] = (char)('0' + count % 10);
    count /= 10;
  } while (count);
  json_add_name(out, name);
  buffer_add(out, digits + first, sizeof digits - first);
}

void json_add_flag(Buffer *out, const char *name, bool flag) {
  json_add_name(out, name);
  buffer_add_string(out, flag ? "true" : "false");
}

void json_add_time(Buffer *out, const char *name, WeirTime time) {
  json_add_name(out, name);
  char text[TIME_TEXT_SIZE];
  if (time == WEIR_NO_TIME)
    buffer_add_string(out, "null");
  else
    write_json_string(out, text, time_format(time, text));
}

bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool is_plain_name(const char *name) {
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
  return length && length <= 128 && !name[length] && name[0] != '.';
}
