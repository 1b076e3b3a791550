#include "rdf/term.h"

#include <string.h>

#include "base/hash.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"

static const char *const datatype_iris[TYPE_COUNT] = {
    [TYPE_LANG_STRING] = NS_RDF "langString",
    [TYPE_STRING] = NS_XSD "string",
    [TYPE_BOOLEAN] = NS_XSD "boolean",
    [TYPE_DOUBLE] = NS_XSD "double",
    [TYPE_FLOAT] = NS_XSD "float",
    [TYPE_DECIMAL] = NS_XSD "decimal",
    [TYPE_INTEGER] = NS_XSD "integer",
    [TYPE_LONG] = NS_XSD "long",
    [TYPE_INT] = NS_XSD "int",
    [TYPE_SHORT] = NS_XSD "short",
    [TYPE_BYTE] = NS_XSD "byte",
    [TYPE_UNSIGNED_LONG] = NS_XSD "unsignedLong",
    [TYPE_UNSIGNED_INT] = NS_XSD "unsignedInt",
    [TYPE_UNSIGNED_SHORT] = NS_XSD "unsignedShort",
    [TYPE_UNSIGNED_BYTE] = NS_XSD "unsignedByte",
    [TYPE_NON_POSITIVE_INTEGER] = NS_XSD "nonPositiveInteger",
    [TYPE_NEGATIVE_INTEGER] = NS_XSD "negativeInteger",
    [TYPE_NON_NEGATIVE_INTEGER] = NS_XSD "nonNegativeInteger",
    [TYPE_POSITIVE_INTEGER] = NS_XSD "positiveInteger",
    [TYPE_DATE_TIME] = NS_XSD "dateTime",
    [TYPE_DATE_TIME_STAMP] = NS_XSD "dateTimeStamp",
    [TYPE_DATE] = NS_XSD "date",
    [TYPE_TIME] = NS_XSD "time",
    [TYPE_DURATION] = NS_XSD "duration",
    [TYPE_DAY_TIME_DURATION] = NS_XSD "dayTimeDuration",
    [TYPE_YEAR_MONTH_DURATION] = NS_XSD "yearMonthDuration",
};

/* An inline dateTime keeps its number of fraction digits in bits 3-4 and its zone in bits 5-11. */
enum { ZONE_NONE, ZONE_Z, ZONE_ZERO_OFFSET = 58, SECONDS_TEXT_LENGTH = 19 };

enum { NUMBER_LENGTH_MAX = sizeof "-0." - 1 + INLINE_SCALE_MAX };

const char *datatype_iri(Datatype datatype) {
  return datatype_iris[datatype];
}

Datatype datatype_of_iri(const char *iri, size_t length) {
  const size_t prefix = sizeof NS_XSD - 1;
  if (length <= prefix || memcmp(iri, NS_XSD, prefix) != 0)
    return TYPE_OTHER;
  for (int type = TYPE_STRING; type < TYPE_COUNT; type++) {
    const char *name = datatype_iris[type] + prefix;
    if (name[0] == iri[prefix] && strlen(name) == length - prefix &&
        memcmp(name, iri + prefix, length - prefix) == 0)
      return (Datatype)type;
  }
  return TYPE_OTHER;
}

Datatype term_datatype(Term term) {
  switch (term_tag(term)) {
  case TAG_ENTRY:
    return term ? (Datatype)term_entry(term)->datatype : TYPE_NONE;
  case TAG_INTEGER:
    return TYPE_INTEGER;
  case TAG_DECIMAL:
    return TYPE_DECIMAL;
  case TAG_DATE_TIME:
    return TYPE_DATE_TIME;
  case TAG_BOOLEAN:
    return TYPE_BOOLEAN;
  default:
    return TYPE_NONE;
  }
}

bool term_date_time_zone(Term term, int *minutes) {
  int zone = (int)(term >> 5) & 127;
  *minutes = zone > ZONE_Z ? (zone - ZONE_ZERO_OFFSET) * 15 : 0;
  return zone != ZONE_NONE;
}

static bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

static Term inline_number(const char *text, size_t length, bool is_decimal) {
  const char *end = text + length;
  bool negative = length && *text == '-';
  const char *at = text + negative;
  if (at == end || length > NUMBER_LENGTH_MAX || !is_digit(*at) ||
      (*at == '0' && at + 1 < end && at[1] != '.'))
    return 0;
  const uint64_t most = is_decimal ? INLINE_DIGITS_MAX : INLINE_INTEGER_MAX;
  const char *point = NULL;
  uint64_t digits = 0;
  for (; at < end; at++) {
    if (is_digit(*at))
      digits = digits * 10 + (uint64_t)(*at - '0');
    else if (*at == '.' && is_decimal && !point && at + 1 < end)
      point = at;
    else
      return 0;
    if (digits > most)
      return 0;
  }
  size_t scale = point ? (size_t)(end - point - 1) : 0;
  if ((negative && !digits) || scale > INLINE_SCALE_MAX)
    return 0;
  int64_t value = negative ? -(int64_t)digits : (int64_t)digits;
  return is_decimal ? term_inline_decimal(value, (unsigned)scale) : term_inline_integer(value);
}

/* Two digits as a number; more than any field allows if they are not digits. */
static int digit_pair(const char *text) {
  return is_digit(text[0]) && is_digit(text[1]) ? (text[0] - '0') * 10 + (text[1] - '0') : 10000;
}

/* The zone's code, or -1 if the text is none that an inline term can give back. */
static int inline_zone(const char *text, size_t length) {
  if (length == 0)
    return ZONE_NONE;
  if (length == 1)
    return *text == 'Z' ? ZONE_Z : -1;
  if (length != 6 || (*text != '+' && *text != '-') || text[3] != ':' || digit_pair(text + 4) > 59)
    return -1;
  int minutes = digit_pair(text + 1) * 60 + digit_pair(text + 4);
  if (minutes > 14 * 60 || minutes % 15 || (*text == '-' && !minutes))
    return -1;
  return ZONE_ZERO_OFFSET + (*text == '-' ? -minutes : minutes) / 15;
}

static Term inline_date_time(const char *text, size_t length) {
  if (length < SECONDS_TEXT_LENGTH || text[4] != '-' || text[7] != '-' || text[10] != 'T' ||
      text[13] != ':' || text[16] != ':')
    return 0;
  int year = digit_pair(text) * 100 + digit_pair(text + 2);
  int month = digit_pair(text + 5), day = digit_pair(text + 8);
  int hour = digit_pair(text + 11), minute = digit_pair(text + 14), second = digit_pair(text + 17);
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 ||
      second > 59 || (day > 28 && day > calendar_month_length(year, month)))
    return 0;
  size_t at = SECONDS_TEXT_LENGTH;
  unsigned places = 0;
  int millis = 0;
  if (at < length && text[at] == '.') {
    int unit = 100;
    for (at++; at < length && is_digit(text[at]) && places < 3; at++, places++, unit /= 10)
      millis += (text[at] - '0') * unit;
    if (!places)
      return 0;
  }
  int zone = inline_zone(text + at, length - at);
  if (zone < 0)
    return 0;
  if (zone > ZONE_Z)
    minute -= (zone - ZONE_ZERO_OFFSET) * 15;
  int64_t seconds = ((calendar_days(year, month, day) * 24 + hour) * 60 + minute) * 60 + second;
  return (Term)(seconds * 1000 + millis) << 12 | (Term)zone << 5 | places << 3 | TAG_DATE_TIME;
}

Term term_try_inline(const char *text, size_t length, Datatype datatype) {
  switch (datatype) {
  case TYPE_INTEGER:
  case TYPE_DECIMAL:
    return inline_number(text, length, datatype == TYPE_DECIMAL);
  case TYPE_DATE_TIME:
    return inline_date_time(text, length);
  case TYPE_BOOLEAN:
    if (length == 4 && memcmp(text, "true", 4) == 0)
      return TERM_TRUE;
    return length == 5 && memcmp(text, "false", 5) == 0 ? TERM_FALSE : 0;
  default:
    return 0;
  }
}

Term term_inline_utc(int64_t millis) {
  unsigned places = millis % 10 ? 3 : millis % 100 ? 2 : millis % 1000 ? 1 : 0;
  return (Term)millis << 12 | ZONE_Z << 5 | places << 3 | TAG_DATE_TIME;
}

static size_t number_text(int64_t value, unsigned scale, char *out) {
  char reversed[24];
  size_t count = 0, length = 0;
  uint64_t digits = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do {
    reversed[count++] = (char)('0' + digits % 10);
    digits /= 10;
  } while (digits || count <= scale);
  if (value < 0)
    out[length++] = '-';
  while (count) {
    if (count == scale)
      out[length++] = '.';
    out[length++] = reversed[--count];
  }
  return length;
}

static size_t date_time_text(Term term, char *out) {
  int minutes = 0;
  bool has_zone = term_date_time_zone(term, &minutes);
  int64_t millis = term_date_time_millis(term) + (int64_t)minutes * 60000;
  int64_t seconds = floor_divide(millis, 1000);
  calendar_write_seconds(seconds, out);
  size_t length = SECONDS_TEXT_LENGTH;
  unsigned places = (unsigned)(term >> 3) & 3;
  if (places) {
    int fraction = (int)(millis - seconds * 1000);
    out[length] = '.';
    out[length + 1] = (char)('0' + fraction / 100);
    out[length + 2] = (char)('0' + fraction / 10 % 10);
    out[length + 3] = (char)('0' + fraction % 10);
    length += 1 + places;
  }
  if ((term >> 5 & 127) == ZONE_Z) {
    out[length++] = 'Z';
  } else if (has_zone) {
    int size = minutes < 0 ? -minutes : minutes;
    out[length++] = minutes < 0 ? '-' : '+';
    out[length++] = (char)('0' + size / 600);
    out[length++] = (char)('0' + size / 60 % 10);
    out[length++] = ':';
    out[length++] = (char)('0' + size % 60 / 10);
    out[length++] = (char)('0' + size % 10);
  }
  return length;
}

size_t term_inline_text(Term term, char out[INLINE_TEXT_SIZE]) {
  size_t length = 0;
  if (term_tag(term) == TAG_INTEGER) {
    length = number_text(term_integer_value(term), 0, out);
  } else if (term_tag(term) == TAG_DECIMAL) {
    length = number_text(term_decimal_digits(term), term_decimal_scale(term), out);
  } else if (term_tag(term) == TAG_DATE_TIME) {
    length = date_time_text(term, out);
  } else if (term_tag(term) == TAG_BOOLEAN) {
    length = term == TERM_TRUE ? 4 : 5;
    memcpy(out, term == TERM_TRUE ? "true" : "false", length);
  }
  out[length] = '\0';
  return length;
}

uint64_t term_content_hash(Term term) {
  if (!term_has_entry(term))
    return hash_mix(term);
  const TermEntry *entry = term_entry(term);
  size_t length = (size_t)(entry_suffix(entry) - entry->text) + entry->suffix_length;
  return hash_bytes(entry->text, length, (uint64_t)entry->kind << 8 | entry->datatype);
}

void weir_term_text(WeirTerm term, WeirTermText *out) {
  Datatype datatype = term_datatype(term);
  out->kind = term_kind(term);
  out->datatype = datatype_iri(datatype);
  out->language = NULL;
  if (!term_has_entry(term)) {
    out->length = term_inline_text(term, out->scratch);
    out->text = out->scratch;
    return;
  }
  const TermEntry *entry = term_entry(term);
  out->text = entry->text;
  out->length = entry->length;
  if (datatype == TYPE_OTHER)
    out->datatype = entry_suffix(entry);
  else if (datatype == TYPE_LANG_STRING)
    out->language = entry_suffix(entry);
}
