#include "rdf/decoder.h"

#include "rdf/chars.h"

#define MARK(bytes) bytes, sizeof(bytes) - 1

static const struct {
  const char *bytes;
  size_t length;
  Encoding encoding;
  const char *refusal;
} marks[] = {
    {MARK("\xff\xfe\0\0"), ENCODING_UNKNOWN, "the text is UTF-32; save it as UTF-8"},
    {MARK("\0\0\xfe\xff"), ENCODING_UNKNOWN, "the text is UTF-32; save it as UTF-8"},
    {MARK("\xef\xbb\xbf"), ENCODING_UTF8, NULL},
    {MARK("\xff\xfe"), ENCODING_UTF16_LE, NULL},
    {MARK("\xfe\xff"), ENCODING_UTF16_BE, NULL},
    {MARK("PK\3\4"), ENCODING_UNKNOWN, "this is a zip archive; unpack it first"},
    {MARK("\xfd\x37zXZ"), ENCODING_UNKNOWN, "this is xz data; pipe it through xzcat"},
    {MARK("\x28\xb5\x2f\xfd"), ENCODING_UNKNOWN, "this is zstd data; pipe it through zstdcat"},
    {MARK("BZh91AY"), ENCODING_UNKNOWN, "this is bzip2 data; pipe it through bzcat"},
};

void decoder_free(Decoder *decoder) {
  buffer_free(&decoder->held);
  buffer_free(&decoder->out);
}

/* Sets the encoding and drops its mark, unless more bytes are needed to tell. */
static const char *detect(Decoder *decoder, const char **bytes, size_t *length, bool is_last) {
  const char *text = *bytes;
  for (size_t i = 0; i < COUNT_OF(marks) && *length; i++) {
    bool is_whole = *length >= marks[i].length;
    if (memcmp(text, marks[i].bytes, is_whole ? marks[i].length : *length) != 0 ||
        (!is_whole && is_last))
      continue;
    if (!is_whole)
      return NULL;
    decoder->encoding = marks[i].encoding;
    *bytes += marks[i].length;
    *length -= marks[i].length;
    return marks[i].refusal;
  }
  if (*length >= 2 && !text[0] != !text[1])
    decoder->encoding = text[0] ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
  else if (*length >= 2 || is_last)
    decoder->encoding = ENCODING_UTF8;
  return NULL;
}

static uint32_t code_unit(const Decoder *decoder, const char *at) {
  size_t high = decoder->encoding == ENCODING_UTF16_LE;
  return (uint32_t)(unsigned char)at[high] << 8 | (unsigned char)at[1 - high];
}

/* Returns the bytes taken. Half a surrogate pair becomes bytes that are not valid UTF-8, for the
 * parser to refuse in their place. */
static size_t convert_utf16(Decoder *decoder, const char *bytes, size_t length, bool is_last) {
  char *out = buffer_reserve(&decoder->out, length * 2);
  size_t at = 0;
  for (; length - at >= 2; at += 2) {
    uint32_t code = code_unit(decoder, bytes + at);
    if (code >> 10 == 0xd800 >> 10) {
      if (length - at < 4 && !is_last)
        break;
      uint32_t low = length - at < 4 ? 0 : code_unit(decoder, bytes + at + 2);
      if (low >> 10 == 0xdc00 >> 10) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        at += 2;
      }
    }
    decoder->out.length += utf8_encode(code, out + decoder->out.length);
  }
  return at;
}

static void hold(Decoder *decoder, const char *bytes, size_t length) {
  decoder->held.length = 0;
  memmove(buffer_reserve(&decoder->held, length), bytes, length);
  decoder->held.length = length;
}

const char *decoder_convert(Decoder *decoder, const char **bytes, size_t *length, bool is_last) {
  if (decoder->held.length) {
    buffer_add(&decoder->held, *bytes, *length);
    *bytes = decoder->held.bytes;
    *length = decoder->held.length;
    decoder->held.length = 0;
  }
  if (decoder->encoding == ENCODING_UNKNOWN) {
    const char *refusal = detect(decoder, bytes, length, is_last);
    if (decoder->encoding == ENCODING_UNKNOWN) {
      hold(decoder, *bytes, refusal ? 0 : *length);
      *length = 0;
      return refusal;
    }
  }
  if (decoder->encoding == ENCODING_UTF8)
    return NULL;
  decoder->out.length = 0;
  size_t taken = convert_utf16(decoder, *bytes, *length, is_last);
  hold(decoder, *bytes + taken, *length - taken);
  *bytes = decoder->out.bytes;
  *length = decoder->out.length;
  return is_last && decoder->held.length ? "the UTF-16 text ends within a character" : NULL;
}
