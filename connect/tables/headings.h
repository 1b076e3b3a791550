/* What the heading of a column says. */
#ifndef WEIR_CONNECT_TABLES_HEADINGS_H
#define WEIR_CONNECT_TABLES_HEADINGS_H

#include "connect/tables/lines.h"

typedef enum { ROLE_VALUE, ROLE_TIME, ROLE_RECORD, ROLE_SENSOR, ROLE_POSITION } Role;

/* Parts "temp (°C)", "temp [°C]" or "Temp, °C (LGR S/N: 123)". The unit is empty if there is none.
 */
void heading_split(Span heading, Span *name, Span *unit);

/* The logger's serial number in a heading of the last form; else empty. */
Span heading_serial(Span heading);

/* An empty text does. */
bool looks_like_unit(Span text);

/* The name without spaces and punctuation, or "UTC" at its end. It is written in `room`. */
enum { NAME_KEY_BYTES_MAX = 64 };
Span name_key(Span name, char room[NAME_KEY_BYTES_MAX]);

/* Whether one of its words, which punctuation and capitals part, is among these. */
bool name_has_word(Span name, const char *words);

/* What a column of this name holds, going by the name alone. */
Role role_of_name(Span name);

/* As "TIMESTAMP_START" or "created_at" do. */
bool name_hints_at_time(Span name);

#endif
