#include "connect/tables/values.h"

#include <stdio.h>

#include "rdf/input.h"

static CountChoices count_choices(const Values *values) {
  return (CountChoices){values->emitter->options->spelling.dates, values->is_unix};
}

TimeCount values_count(const Values *values, Span text) {
  return count_time(text, count_choices(values), 0, &(WeirTime){0});
}

void values_survey(Values *values, Span text, bool is_time) {
  Spelling *spelling = &values->spelling;
  Stamp stamp;
  Numeral numeral;
  if (is_time && !spelling->dates && stamp_read(text, &stamp))
    spelling->dates = stamp_shown_order(&stamp);
  if (is_time && values_count(values, text) == COUNT_UNIX)
    values->is_unix = true;
  if (!spelling->decimal && numeral_read(text, 0, &numeral))
    spelling->decimal = numeral.shown_decimal;
}

static bool is_in_doubt(Values *values) {
  if (values->doubt == DOUBT_DATES ? values->spelling.dates != DATES_UNKNOWN
                                   : values->spelling.decimal != 0)
    values->doubt = DOUBT_NONE;
  return values->doubt;
}

void values_give_up(Values *values) {
  Emitter *emitter = values->emitter;
  emitter->errors_in_a_row = 0;
  emitter_refuse(emitter, values->line,
                 values->doubt == DOUBT_DATES
                     ? "in '%s' the day cannot be told from the month, and no other date settles "
                       "it; give --date-order dmy or --date-order mdy"
                     : "in '%s' the comma may be a decimal mark or part thousands, and no other "
                       "number settles it; give --decimal comma or --decimal point",
                 values->doubtful);
  emitter->has_given_up = true;
}

static void survey_file(Values *values, const char *path, Survey survey, void *data) {
  Input *input = NULL;
  Lines lines = {0};
  WeirError ignored; /* the reading proper meets it too */
  WeirStatus status = input_open(path, &input, &ignored);
  while (status == WEIR_OK && !input_has_ended(input) && is_in_doubt(values)) {
    Span chunk = {0};
    status = input_read(input, &chunk.bytes, &chunk.length, &ignored);
    lines_push(&lines, chunk.bytes, chunk.length);
    if (input_has_ended(input))
      lines_end(&lines);
    for (; lines_count(&lines); lines_drop(&lines, 1))
      if (lines_at(&lines, 0)->number >= values->line)
        survey(data, lines_text(&lines, 0));
  }
  lines_free(&lines);
  if (input)
    input_close(input);
}

bool values_settle(Values *values, const Lines *lines, Flow flow, Survey survey, void *data) {
  const char *path = values->emitter->options->path;
  while (is_in_doubt(values) && values->surveyed < lines_count(lines))
    survey(data, lines_text(lines, values->surveyed++));
  if (is_in_doubt(values) && path && flow != FLOW_ENDED)
    survey_file(values, path, survey, data);
  if (!is_in_doubt(values)) {
    values->surveyed = 0;
    return true;
  }
  if (path || flow == FLOW_ENDED || lines_bytes(lines) > DOUBTFUL_BYTES_MAX)
    values_give_up(values);
  else if (flow == FLOW_PAUSED)
    emitter_warn(values->emitter, WARNED_WAIT, values->line,
                 "'%s' has two readings, so rows wait for one that settles it; give %s",
                 values->doubtful, values->doubt == DOUBT_DATES ? "--date-order" : "--decimal");
  return false;
}

static Reading doubt(Values *values, Span text, bool is_date) {
  values->doubt = is_date ? DOUBT_DATES : DOUBT_DECIMAL;
  (void)snprintf(values->doubtful, sizeof values->doubtful, "%.*s", SHOWN(text));
  return READ_IN_DOUBT;
}

Reading values_refuse_time(Values *values, Span text, const char *cause) {
  if (text.length)
    emitter_refuse(values->emitter, values->line, "the time '%.*s' is refused: %s", SHOWN(text),
                   cause);
  else
    emitter_refuse(values->emitter, values->line, "the row's time is missing");
  return READ_REFUSED;
}

static Reading counted_time(Values *values, Span text, int zone, WeirTime *out) {
  TimeCount count = count_time(text, count_choices(values), zone, out);
  if (count == COUNT_UNIX && values->emitter->warned & WARNED_DIGITS)
    return values_refuse_time(values, text, "the times above it were read as YYYYMMDDhh");
  values->is_unix |= count == COUNT_UNIX;
  if (count == COUNT_DIGITS_HOUR)
    emitter_warn(values->emitter, WARNED_DIGITS, values->line,
                 "the time %.*s is read as YYYYMMDDhh; for Unix seconds, name its column 'epoch'",
                 SHOWN(text));
  if (count == COUNT_SPREADSHEET)
    emitter_warn(values->emitter, WARNED_SPREADSHEET, values->line,
                 "the time %.*s is read as a spreadsheet's count of days since 1899-12-30",
                 SHOWN(text));
  return count ? READ_DONE
               : values_refuse_time(values, text, "expected one like 2026-01-31 23:59:59");
}

Reading values_time(Values *values, Span text, Span clock, int zone, WeirTime *out) {
  Stamp of_day = {0};
  if (clock.bytes && (!stamp_read(clock, &of_day) || of_day.has_date || of_day.clock < 0))
    return values_refuse_time(values, clock, "expected a time of day like 23:59:59");
  return values_time_at(values, text, clock.bytes ? &of_day : NULL, zone, out);
}

Reading values_time_at(Values *values, Span text, const Stamp *of_day, int zone, WeirTime *out) {
  Stamp stamp;
  Numeral numeral;
  zone = of_day && of_day->has_zone ? of_day->zone : zone;
  if (!stamp_read(text, &stamp) &&
      (numeral_read(text, '.', &numeral) || !stamp_read_month(text, &stamp))) {
    if (counted_time(values, text, zone, out) != READ_DONE)
      return READ_REFUSED;
    *out += of_day ? of_day->clock : 0;
    return READ_DONE;
  }
  DateOrder *order = &values->spelling.dates;
  *order = *order ? *order : stamp_shown_order(&stamp);
  if (!*order && stamp_is_ambiguous(&stamp))
    return doubt(values, text, true);
  stamp.clock = of_day && !stamp.clock ? of_day->clock : stamp.clock;
  const char *cause = stamp_time(&stamp, *order, zone, out);
  if (cause)
    return values_refuse_time(values, text, cause);
  if (stamp.has_short_year && !values->emitter->options->spelling.dates)
    emitter_warn(values->emitter, WARNED_SHORT_YEAR, values->line,
                 "in '%.*s' the year is taken to come last; if it is first, give --date-order ymd",
                 SHOWN(text));
  return READ_DONE;
}

Reading values_number(Values *values, Span text, Numeral *out) {
  char *decimal = &values->spelling.decimal;
  if (!numeral_read(text, *decimal, out))
    return READ_REFUSED;
  if (!*decimal)
    *decimal = out->shown_decimal;
  return out->is_ambiguous ? doubt(values, text, false) : READ_DONE;
}

int values_zone(Values *values, Span heading) {
  int zone = values->emitter->reading->zone_minutes;
  if (zone_in_name(heading, &zone) == ZONE_UNCLEAR && !zone)
    emitter_warn(values->emitter, 0, values->line,
                 "the zone in '%.*s' gives no one offset, so its times are read as UTC; "
                 "see --timezone",
                 SHOWN(heading));
  return zone;
}
