#include "engine/late.h"

#include "base/error.h"
#include "engine/emit.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"

static void queue_announcement(WeirEngine *engine, const Event *event, WeirDuration delay) {
  Dict *dict = engine->dict;
  Term stream = dict_iri_string(dict, NS_WEIR "late");
  if (!table_find(&engine->network->channel_of, &stream))
    return;
  const Triple triples[] = {
      {event->name, dict_iri_string(dict, NS_RDF "type"),
       dict_iri_string(dict, NS_WEIR "LateEvent")},
      {event->name, dict_iri_string(dict, NS_WEIR "stream"), event->stream},
      {event->name, dict_iri_string(dict, NS_WEIR "eventTime"), dict_date_time(dict, event->time)},
      {event->name, dict_iri_string(dict, NS_WEIR "lateBy"), dict_seconds(dict, delay)},
  };
  emit_event(engine, stream, triples, COUNT_OF(triples));
}

/* For people: in its two greatest units, as in "3d 7h". */
static void add_roughly(Buffer *out, WeirDuration delay) {
  static const WeirDuration units[] = {86400 * WEIR_SECOND, 3600 * WEIR_SECOND, 60 * WEIR_SECOND,
                                       WEIR_SECOND,         WEIR_SECOND / 1000, 1};
  size_t unit = 0;
  while (unit + 2 < COUNT_OF(units) && delay < units[unit])
    unit++;
  WeirDuration rest = delay % units[unit];
  const WeirDuration parts[] = {delay - rest, rest - rest % units[unit + 1]};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    char text[TIME_TEXT_SIZE];
    if (parts[i] && duration_format(parts[i], text))
      buffer_printf(out, "%s%s", out->length ? " " : "", text);
  }
}

void late_announce(WeirClock *clock, const Input *input) {
  WeirEngine *engine = clock->engine;
  WeirDuration delay = clock->timeline.now - input->event.time;
  engine->stats.late++;
  input->stream->late++;
  WeirError notice;
  char time[TIME_TEXT_SIZE];
  time_format(input->event.time, time);
  Buffer by = {0};
  add_roughly(&by, delay);
  error_set(&notice, WEIR_OK,
            "the event of %s is late by %s, and misses the windows that have closed", time,
            buffer_string(&by));
  buffer_free(&by);
  error_place(&notice, input->file, input->line, 1);
  engine_tell(engine, WEIR_NOTICE_LATE, &notice);
  queue_announcement(engine, &input->event, delay);
}
