#include "connect/tables/cells.h"

#include "rdf/chars.h"
#include "rdf/number.h"

static bool separates(Separator separator, char byte) {
  return byte == separator.first || byte == separator.second;
}

static const char *skip_padding(const char *at, const char *end, Separator separator) {
  while (at < end && (*at == ' ' || (*at == '\t' && separator.first != '\t')))
    at++;
  return at;
}

/* From past the opening quote. Returns the place past the closing one, or NULL. */
static const char *read_quoted(Row *row, const char *at, const char *end, Span *text) {
  char *out = row->unquoted.bytes + row->unquoted.length;
  for (size_t length = 0; at < end; at++) {
    if (*at == '"' && (++at == end || *at != '"')) {
      *text = (Span){out, length};
      row->unquoted.length += length;
      return at;
    }
    out[length++] = *at;
  }
  return NULL;
}

bool row_split(Row *row, Span text, Separator separator) {
  text = separator.first == ' ' ? span_trim(text) : text;
  row->cells.count = row->unquoted.length = 0;
  row->is_well_quoted = true;
  buffer_reserve(&row->unquoted, text.length);
  const char *end = text.bytes + text.length;
  for (const char *at = text.bytes; row->cells.count <= COLUMNS_MAX; at++) {
    const char *start = at = skip_padding(at, end, separator);
    Cell cell = {0};
    if (at < end && *at == '"') {
      const char *after = read_quoted(row, at + 1, end, &cell.text);
      if (!after)
        return false;
      at = separator.first == ' ' ? after : skip_padding(after, end, separator);
      cell.is_quoted = at == end || separates(separator, *at);
      row->is_well_quoted &= cell.is_quoted;
    }
    while (at < end && !separates(separator, *at))
      at++;
    cell.text = span_trim(cell.is_quoted ? cell.text : (Span){start, (size_t)(at - start)});
    VEC_PUSH(row->cells, cell);
    if (at == end)
      break;
  }
  return true;
}

void row_free(Row *row) {
  VEC_FREE(row->cells);
  buffer_free(&row->unquoted);
}

size_t row_width(const Row *row) {
  size_t width = row->cells.count;
  while (width && !row->cells.items[width - 1].text.length)
    width--;
  return width;
}

bool text_is_missing(Span text, bool is_among_numbers) {
  return !text.length ||
         span_is_among(text, "nan n/a null #n/a #div/0! #value! #ref! #num! #name? #null!") ||
         (is_among_numbers &&
          span_is_among(text, "na none - -- --- -nan inf +inf -inf infinity -infinity"));
}

/* Copies it with ASCII's minus and digits, and "_" for what can only part thousands. */
static bool simplify(Span text, char *out, size_t *length) {
  *length = 0;
  for (size_t at = 0, size = 0; at < text.length; at += size) {
    uint32_t code = 0;
    size = utf8_decode(text.bytes + at, text.length - at, &code);
    if (code == 0x2212)
      code = '-';
    else if (code >= 0xff0b && code <= 0xff19) /* full-width signs, marks and digits */
      code -= 0xff00 - ' ';
    else if (code == ' ' || code == '\'' || code == 0xa0 || code == 0x202f || code == 0x2019)
      code = '_';
    else if (!size || !code || code > 'e' || !strchr("0123456789+-.,eE", (int)code))
      return false;
    out[(*length)++] = (char)code;
  }
  return true;
}

/* Whether the text is one to three digits, and then threes with `mark` before each. */
static bool is_grouped(const char *text, size_t length, char mark) {
  if (length < 5 || length % 4 == 0 || text[0] == '0')
    return false;
  for (size_t i = 0; i < length; i++)
    if ((length - i) % 4 ? !char_is_digit((unsigned char)text[i]) : text[i] != mark)
      return false;
  return true;
}

/* Where the digits' decimal mark stands, or `length`. */
static size_t find_mark(const char *digits, size_t length, char decimal, Numeral *out) {
  size_t last = length;
  size_t marks = 0;
  for (size_t i = 0; i < length; i++) {
    marks += !char_is_digit((unsigned char)digits[i]);
    last = digits[i] == '.' || digits[i] == ',' ? i : last;
  }
  if (last == length)
    return length;
  char mark = digits[last];
  if (!is_grouped(digits, length, mark)) {
    out->shown_decimal = mark;
    return last;
  }
  if (marks > 1)
    return length;
  out->is_ambiguous = !decimal && mark == ',';
  return !decimal || mark == decimal ? last : length;
}

bool numeral_read(Span text, char decimal, Numeral *out) {
  out->shown_decimal = 0;
  out->is_ambiguous = false;
  if (!text.length || text.length >= NUMERAL_BYTES_MAX)
    return false;
  size_t length = text.length;
  bool is_xsd = number_length(text.bytes, length, &out->datatype) == length;
  if (is_xsd && (decimal == '.' || out->datatype == TYPE_INTEGER)) {
    memcpy(out->text, text.bytes, out->length = length);
    return true;
  }
  char plain[NUMERAL_BYTES_MAX] = {0};
  if (!simplify(text, plain, &length))
    return false;
  size_t start = plain[0] == '-' || plain[0] == '+';
  size_t end = start;
  while (end < length && (plain[end] | ' ') != 'e')
    end++;
  size_t mark = start + find_mark(plain + start, end - start, decimal, out);
  size_t digits = start;
  while (digits < mark && char_is_digit((unsigned char)plain[digits]))
    digits++;
  if (digits < mark &&
      (!strchr("_.,", plain[digits]) || !is_grouped(plain + start, mark - start, plain[digits]) ||
       (mark < end && plain[mark] == plain[digits])))
    return false;
  out->length = 0;
  for (size_t i = 0; i < length; i++) {
    if (i == mark && mark < end) {
      out->text[out->length] = '.';
      out->length += i + 1 < end;
    } else if (i < start || i >= mark || char_is_digit((unsigned char)plain[i])) {
      out->text[out->length++] = plain[i];
    }
  }
  return out->length && number_length(out->text, out->length, &out->datatype) == out->length;
}

double numeral_value(const Numeral *numeral) {
  Number number;
  return number_parse(numeral->text, numeral->length, TYPE_DOUBLE, &number) ? number.real : 0;
}
