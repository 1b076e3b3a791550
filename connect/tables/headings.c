#include "connect/tables/headings.h"

#include <strings.h>

#include "rdf/chars.h"

bool looks_like_unit(Span text) {
  static const char *const signs[] = {"%", "/", "°", "^", "µ", "²", "³"};
  for (size_t at = 0; at < text.length; at++)
    for (size_t i = 0; i < COUNT_OF(signs); i++)
      if (span_starts((Span){text.bytes + at, text.length - at}, signs[i]))
        return true;
  return !text.length || strchr("([-", text.bytes[0]) ||
         span_is_among(text,
                       "ts rn utc c f k degc degf deg m mm cm km ft in s ms min h kg g l m3 pa "
                       "hpa kpa mbar bar psi v mv a ma w kw kwh hz db ppm ppb ntu lux volts "
                       "*c *f lx kph knots cfs mph count pcs unit units");
}

static void split_brackets(Span heading, Span *name, Span *unit) {
  static const char *const brackets[][2] = {{"(", ")"}, {"[", "]"}, {"（", "）"}};
  *name = heading;
  *unit = span_of("");
  for (size_t i = 0; i < COUNT_OF(brackets); i++) {
    size_t size = strlen(brackets[i][0]);
    if (heading.length < 2 * size ||
        memcmp(heading.bytes + heading.length - size, brackets[i][1], size) != 0)
      continue;
    size_t depth = 0;
    for (size_t at = heading.length - size + 1; at-- > 0;) {
      depth += memcmp(heading.bytes + at, brackets[i][1], size) == 0;
      if (memcmp(heading.bytes + at, brackets[i][0], size) == 0 && --depth == 0) {
        *name = span_trim((Span){heading.bytes, at});
        *unit = span_trim((Span){heading.bytes + at + size, heading.length - at - 2 * size});
        return;
      }
    }
  }
}

/* As Onset's HOBO loggers write it. */
static Span serial_in(Span note) {
  static const char label[] = "S/N:";
  for (size_t at = 0; at < note.length; at++) {
    if (!span_starts((Span){note.bytes + at, note.length - at}, label))
      continue;
    Span rest = {note.bytes + at + strlen(label), note.length - at - strlen(label)};
    const char *comma = memchr(rest.bytes, ',', rest.length);
    return span_trim((Span){rest.bytes, comma ? (size_t)(comma - rest.bytes) : rest.length});
  }
  return span_of("");
}

Span heading_serial(Span heading) {
  Span name;
  Span note;
  split_brackets(heading, &name, &note);
  return serial_in(note);
}

void heading_split(Span heading, Span *name, Span *unit) {
  split_brackets(heading, name, unit);
  bool has_serial = serial_in(*unit).length;
  if (has_serial)
    split_brackets(*name, name, unit);
  size_t end = name->length;
  while (end && name->bytes[end - 1] != ',')
    end--;
  Span tail = span_trim((Span){name->bytes + end, name->length - end});
  if (end < 2 || (tail.length && (unit->length || !(has_serial || looks_like_unit(tail)))))
    return;
  *name = span_trim((Span){name->bytes, end - 1});
  *unit = tail.length ? tail : *unit;
}

Span name_key(Span name, char room[NAME_KEY_BYTES_MAX]) {
  Span key = {room, 0};
  for (size_t i = 0; i < name.length && key.length < NAME_KEY_BYTES_MAX; i++)
    if (!strchr(" _-./@", name.bytes[i]))
      room[key.length++] = name.bytes[i];
  if (key.length > 3 && strncasecmp(room + key.length - 3, "utc", 3) == 0)
    key.length -= 3;
  return key;
}

static bool is_capital(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool name_has_word(Span name, const char *words) {
  for (size_t start = 0, at = 0; at <= name.length; at++) {
    bool is_letter = at < name.length && char_is_letter((unsigned char)name.bytes[at]);
    if (is_letter && (at == start || !is_capital(name.bytes[at]) || is_capital(name.bytes[at - 1])))
      continue;
    if (at > start && span_is_among((Span){name.bytes + start, at - start}, words))
      return true;
    start = at + !is_letter;
  }
  return false;
}

Role role_of_name(Span name) {
  char room[NAME_KEY_BYTES_MAX];
  Span key = name_key(name, room);
  if (span_is(name, "_id") || span_is(name, "no.") ||
      span_is_among(key, "# record recordnumber recordno recno rownumber row"))
    return ROLE_RECORD;
  if (span_is_among(key, "sensor sensorid station stationid device deviceid"))
    return ROLE_SENSOR;
  return span_is_among(key, "timestamp time datetime date ts epoch unixtime resulttime datum zeit "
                            "zeitstempel fecha")
             ? ROLE_TIME
             : ROLE_VALUE;
}

bool name_hints_at_time(Span name) {
  return name_has_word(name,
                       "timestamp time datetime date datum ts t dt epoch unix utc at yyyymmdd");
}
