#include "connect/tables/lines.h"

#include "rdf/chars.h"

static void add_windows_1252(Buffer *out, Span text) {
  static const uint16_t from_0x80[] = {
      0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
      0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
      0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
  for (size_t i = 0; i < text.length; i++) {
    uint32_t code = (unsigned char)text.bytes[i];
    code = code - 0x80 < COUNT_OF(from_0x80) ? from_0x80[code - 0x80] : code;
    char *room = buffer_reserve(out, UTF8_LENGTH_MAX);
    out->length += utf8_encode(code, room);
  }
}

static void hold(Lines *lines, Span text) {
  lines->is_too_long |= lines->partial.length + text.length > limit_of(LIMIT_LINE_SIZE);
  if (lines->is_too_long)
    lines->partial.length = 0;
  else
    buffer_add(&lines->partial, text.bytes, text.length);
}

static void end_line(Lines *lines, Span text) {
  if (lines->partial.length || lines->is_too_long || text.length > limit_of(LIMIT_LINE_SIZE)) {
    hold(lines, text);
    text = (Span){buffer_string(&lines->partial), lines->partial.length};
  }
  if (span_starts(text, "\xef\xbb\xbf")) /* as where files were joined */
    text = (Span){text.bytes + 3, text.length - 3};
  size_t offset = lines->text.length;
  if (utf8_valid_length(text.bytes, text.length) == text.length)
    buffer_add(&lines->text, text.bytes, text.length);
  else
    add_windows_1252(&lines->text, text);
  VEC_PUSH(lines->all, (Line){offset, (uint32_t)(lines->text.length - offset), ++lines->ended,
                              lines->is_too_long});
  buffer_add_char(&lines->text, '\n');
  lines->partial.length = 0;
  lines->is_too_long = false;
}

static void forget_dropped(Lines *lines) {
  size_t count = lines_count(lines);
  if (!lines->first || lines->first < count)
    return;
  size_t shift = count ? lines_at(lines, 0)->offset : lines->text.length;
  lines->text.length -= shift;
  memmove(lines->text.bytes, lines->text.bytes + shift, lines->text.length);
  for (size_t i = 0; i < count; i++) {
    lines->all.items[i] = *lines_at(lines, i);
    lines->all.items[i].offset -= shift;
  }
  lines->all.count = count;
  lines->first = 0;
}

void lines_push(Lines *lines, const char *bytes, size_t length) {
  forget_dropped(lines);
  size_t start = 0;
  for (size_t i = 0; i < length; i++) {
    if (bytes[i] != '\n' && bytes[i] != '\r')
      continue;
    bool follows_return = i ? bytes[i - 1] == '\r' : lines->follows_return;
    if (bytes[i] == '\r' || !follows_return)
      end_line(lines, (Span){bytes + start, i - start});
    start = i + 1;
  }
  if (length) {
    hold(lines, (Span){bytes + start, length - start});
    lines->follows_return = bytes[length - 1] == '\r';
  }
}

void lines_end(Lines *lines) {
  if (lines->partial.length || lines->is_too_long)
    end_line(lines, span_of(""));
}

void lines_free(Lines *lines) {
  buffer_free(&lines->text);
  buffer_free(&lines->partial);
  VEC_FREE(lines->all);
  *lines = (Lines){0};
}

size_t lines_bytes(const Lines *lines) {
  size_t count = lines_count(lines);
  return count ? lines->text.length - lines_at(lines, 0)->offset + count * sizeof(Line) : 0;
}
