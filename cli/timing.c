#include "cli/timing.h"

#include <string.h>

#include "rdf/calendar.h"

static const char *take_zone(void *minutes, const char *value) {
  return zone_parse(value, strlen(value), minutes);
}

const Option event_time_options[] = {
    {"--time-property", "IRI", "the property that gives an event's time", option_iri,
     offsetof(Timing, reader.time_property), 0},
    {"--timezone", "OFFSET", "the zone of times that name none, as +02:00 (UTC)", take_zone,
     offsetof(Timing, reader.zone_minutes), 0},
    {0}};

const Option clock_options[] = {
    {"--lateness", "DURATION", "hold events this long, to take them in time order", option_duration,
     offsetof(Timing, clock.lateness), 0},
    {"--grace", "DURATION", "live windows close this long after their end (2s)", option_duration,
     offsetof(Timing, clock.grace), 0},
    {0}};

Timing timing_defaults(void) {
  return (Timing){.clock.grace = 2 * WEIR_SECOND};
}

void timing_free(Timing *timing) {
  mem_free((char *)timing->reader.time_property);
  table_options_free(&timing->tables);
}
