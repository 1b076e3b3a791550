#include "rdf/write_xml.h"

#include "rdf/chars.h"

/* The length of the character at `text` if XML cannot hold it, else 0. */
static size_t forbidden_length(const char *text, size_t available) {
  unsigned char byte = (unsigned char)text[0];
  if (byte < ' ')
    return !char_is_space(byte);
  return byte == 0xef && available > 2 && text[1] == '\xbf' && (text[2] | 1) == '\xbf' ? 3 : 0;
}

bool is_xml_text(const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (forbidden_length(text + i, length - i))
      return false;
  return true;
}

bool write_xml_text(Buffer *out, const char *text, size_t length) {
  static const char *const entities[] = {
      ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;", ['"'] = "&quot;",
      ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;"};
  bool is_exact = true;
  size_t done = 0;
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)text[i];
    size_t forbidden = forbidden_length(text + i, length - i);
    if (!forbidden && (byte >= COUNT_OF(entities) || !entities[byte]))
      continue;
    buffer_add(out, text + done, i - done);
    buffer_add_string(out, forbidden ? "\xef\xbf\xbd" : entities[byte]);
    done = i + (forbidden ? forbidden : 1);
    is_exact &= !forbidden;
  }
  buffer_add(out, text + done, length - done);
  return is_exact;
}

bool write_xml_attribute(Buffer *out, const char *name, const char *value, size_t length) {
  buffer_add_char(out, ' ');
  buffer_add_string(out, name);
  buffer_add_string(out, "=\"");
  bool is_exact = write_xml_text(out, value, length);
  buffer_add_char(out, '"');
  return is_exact;
}
