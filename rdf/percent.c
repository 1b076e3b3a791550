#include "rdf/percent.h"

#include "rdf/chars.h"

void percent_encode_but(Buffer *out, const char *text, size_t length, const char *kept) {
  static const char digits[] = "0123456789ABCDEF";
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (char_is_letter(byte) || char_is_digit(byte) || (byte && strchr(kept, byte)))
      buffer_add_char(out, (char)byte);
    else
      buffer_add(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
  }
}

void percent_encode_bytes(Buffer *out, const char *text, size_t length) {
  percent_encode_but(out, text, length, "-._~");
}
