#include "rdf/event_time.h"

#include "base/error.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/vocab.h"

enum { SHOWN_VALUE_LENGTH = 80 };

void event_clock_init(EventClock *clock, const WeirReaderOptions *options, Dict *dict) {
  *clock = (EventClock){.time_property = mem_string(options->time_property),
                        .zone_minutes = options->zone_minutes};
  event_clock_move_terms(clock, dict);
}

void event_clock_free(EventClock *clock) {
  mem_free(clock->time_property);
  VEC_FREE(clock->faults);
}

void event_clock_move_terms(EventClock *clock, Dict *dict) {
  const char *iris[TIME_SOURCES] = {clock->time_property, NS_PROV "generatedAtTime",
                                    NS_SOSA "resultTime", NS_EP "hasEventObjectSamplingTime"};
  for (size_t i = 0; i < TIME_SOURCES; i++)
    clock->predicates[i] = iris[i] ? dict_iri_string(dict, iris[i]) : 0;
  VEC_EACH (fault, clock->faults)
    fault->value = dict_import(dict, fault->value);
}

/* Returns NULL, or why the term is no time. */
static const char *read_time(const EventClock *clock, Term value, WeirTime *time) {
  if (term_tag(value) == TAG_DATE_TIME) {
    int zone = 0;
    int64_t shift = term_date_time_zone(value, &zone) ? 0 : clock->zone_minutes * INT64_C(60000);
    *time = (term_date_time_millis(value) - shift) * WEIR_MILLISECOND;
    return *time < TIME_MIN || *time > TIME_MAX ? "it lies outside the years 1 to 9999" : NULL;
  }
  WeirTermText text;
  weir_term_text(value, &text);
  if (text.kind != WEIR_LITERAL)
    return "it is not a literal";
  return time_parse(text.text, text.length, clock->zone_minutes, time);
}

void event_clock_choose(const EventClock *clock, Term name, const Triple *triples, size_t count,
                        TimeChoice *choice) {
  for (size_t i = 0; i < count; i++) {
    if (choice->source <= BY_GENERATION && triples[i].s != name && !clock->time_property)
      continue;
    TimeSource source = event_clock_source(clock, triples[i].p);
    if (source == TIME_SOURCES || source > choice->source ||
        (source == BY_GENERATION && triples[i].s != name))
      continue;
    if (source < choice->source)
      *choice = (TimeChoice){source, WEIR_NO_TIME, 0};
    WeirTime time = WEIR_NO_TIME;
    if (read_time(clock, triples[i].o, &time))
      choice->malformed = triples[i].o;
    else if (time > choice->time)
      choice->time = time;
  }
}

static void describe(const EventClock *clock, Term value, WeirError *error) {
  WeirTime time = 0;
  WeirTermText text;
  weir_term_text(value, &text);
  size_t shown = text.length < SHOWN_VALUE_LENGTH ? text.length : SHOWN_VALUE_LENGTH;
  error_set(error, WEIR_BAD_INPUT, "the event's time '%.*s' is refused: %s",
            (int)utf8_valid_length(text.text, shown), text.text, read_time(clock, value, &time));
}

WeirError *event_clock_check(EventClock *clock, Term value) {
  WeirTime time = 0;
  if (!read_time(clock, value, &time))
    return NULL;
  if (clock->faults.count < TIME_FAULTS_KEPT)
    VEC_PUSH(clock->faults, (TimeFault){0});
  TimeFault *fault = &clock->faults.items[clock->fault_count++ % TIME_FAULTS_KEPT];
  fault->value = value;
  describe(clock, value, &fault->error);
  return &fault->error;
}

void event_clock_explain(const EventClock *clock, Term value, WeirError *error) {
  for (size_t age = 1; age <= clock->faults.count; age++) {
    const TimeFault *fault = &clock->faults.items[(clock->fault_count - age) % TIME_FAULTS_KEPT];
    if (fault->value == value) {
      *error = fault->error;
      return;
    }
  }
  describe(clock, value, error);
}
