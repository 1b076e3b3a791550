#include "rdf/chars.h"

#include <string.h>

size_t utf8_decode(const char *text, size_t available, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (!available)
    return 0;
  uint32_t value = (unsigned char)text[0];
  if (value < 0x80) {
    *code = value;
    return 1;
  }
  size_t length = 2 + (value >= 0xe0) + (value >= 0xf0);
  if (value < 0xc2 || value > 0xf4 || length > available)
    return 0;
  value &= 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if (!utf8_is_continuation(text[i]))
      return 0;
    value = value << 6 | ((unsigned char)text[i] & 0x3f);
  }
  if (value < smallest[length] || !char_is_scalar(value))
    return 0;
  *code = value;
  return length;
}

size_t utf8_encode(uint32_t code, char out[UTF8_LENGTH_MAX]) {
  static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
  size_t length = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (size_t i = length - 1; i > 0; i--, code >>= 6)
    out[i] = (char)(0x80 | (code & 0x3f));
  out[0] = (char)(lead[length] | code);
  return length;
}

size_t utf8_valid_length(const char *text, size_t length) {
  size_t at = 0;
  while (at < length) {
    uint32_t code = 0;
    size_t step = (unsigned char)text[at] < 0x80 ? 1 : utf8_decode(text + at, length - at, &code);
    if (!step)
      break;
    at += step;
  }
  return at;
}

bool char_is_pn_base(uint32_t code) {
  static const uint32_t ranges[][2] = {{0xc0, 0xd6},     {0xd8, 0xf6},     {0xf8, 0x2ff},
                                       {0x370, 0x37d},   {0x37f, 0x1fff},  {0x200c, 0x200d},
                                       {0x2070, 0x218f}, {0x2c00, 0x2fef}, {0x3001, 0xd7ff},
                                       {0xf900, 0xfdcf}, {0xfdf0, 0xfffd}, {0x10000, 0xeffff}};
  if (code < 0x80)
    return char_is_letter(code);
  for (size_t i = 0; i < sizeof ranges / sizeof ranges[0] && code >= ranges[i][0]; i++)
    if (code <= ranges[i][1])
      return true;
  return false;
}

bool char_is_pn(uint32_t code) {
  return char_is_pn_start(code) || char_is_digit(code) || code == '-' || code == 0xb7 ||
         (code >= 0x300 && code <= 0x36f) || code == 0x203f || code == 0x2040;
}

bool char_is_local_escape(uint32_t code) {
  return code && code < 0x80 && strchr("_~.-!$&'()*+,;=/?#@%", (int)code);
}

bool char_is_iri(uint32_t code) {
  switch (code) {
  case '<':
  case '>':
  case '"':
  case '{':
  case '}':
  case '|':
  case '^':
  case '`':
  case '\\':
    return false;
  default:
    return code > ' ';
  }
}

int escape_value(char letter) {
  static const char letters[] = "tbnrf\"'\\";
  static const char values[] = "\t\b\n\r\f\"'\\";
  const char *found = letter ? strchr(letters, letter) : NULL;
  return found ? values[found - letters] : -1;
}

size_t escape_decode_unicode(const char *text, size_t available, uint32_t *code) {
  if (available < 2 || (text[1] != 'u' && text[1] != 'U'))
    return 0;
  size_t length = text[1] == 'u' ? 6 : 10;
  if (length > available)
    return 0;
  uint32_t value = 0;
  for (size_t i = 2; i < length; i++) {
    int digit = char_hex_value((unsigned char)text[i]);
    if (digit < 0)
      return 0;
    value = value << 4 | (uint32_t)digit;
  }
  if (!char_is_scalar(value))
    return 0;
  *code = value;
  return length;
}

static size_t skip_digits(const char *text, size_t available, size_t at) {
  while (at < available && char_is_digit((unsigned char)text[at]))
    at++;
  return at;
}

static size_t skip_sign(const char *text, size_t available, size_t at) {
  return at + (at < available && (text[at] == '+' || text[at] == '-'));
}

size_t number_length(const char *text, size_t available, Datatype *datatype) {
  size_t start = skip_sign(text, available, 0);
  size_t whole = skip_digits(text, available, start);
  size_t mantissa = whole;
  if (whole < available && text[whole] == '.')
    mantissa = skip_digits(text, available, whole + 1);
  bool has_fraction = mantissa > whole + 1;
  if (whole == start && !has_fraction)
    return 0;
  if (mantissa < available && (text[mantissa] | 0x20) == 'e') {
    size_t exponent = skip_sign(text, available, mantissa + 1);
    size_t end = skip_digits(text, available, exponent);
    if (end > exponent) {
      *datatype = TYPE_DOUBLE;
      return end;
    }
  }
  *datatype = has_fraction ? TYPE_DECIMAL : TYPE_INTEGER;
  return has_fraction ? mantissa : whole;
}

size_t language_tag_length(const char *text, size_t available) {
  size_t length = 0;
  bool is_first_subtag = true;
  for (size_t at = 0; at < available; at++) {
    unsigned char byte = (unsigned char)text[at];
    if (char_is_letter(byte) || (char_is_digit(byte) && !is_first_subtag))
      length = at + 1;
    else if (byte == '-' && at > 0 && at == length)
      is_first_subtag = false;
    else
      break;
  }
  return length;
}
