#include "rdf/percent.h"

#include "rdf/chars.h"

void percent_encode_bytes(Buffer *out, const char *text, size_t length) {
  static const char digits[] = "0123456789ABCDEF";
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (char_is_letter(byte) || char_is_digit(byte) || (byte && strchr("-._~", byte)))
      buffer_add_char(out, (char)byte);
    else
      buffer_add(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
  }
}
