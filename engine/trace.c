#include "engine/trace.h"

#include <inttypes.h>

#include "rdf/calendar.h"
#include "rdf/write.h"
#include "sparql/print.h"

static void send(WeirEngine *engine, Buffer *line) {
  engine_notify(engine, WEIR_NOTICE_TRACE, "%s", buffer_string(line));
  buffer_free(line);
}

void trace_tick(WeirEngine *engine, const char *cause, const Event *event) {
  Buffer line = {0};
  char time[TIME_TEXT_SIZE];
  buffer_printf(&line, "tick %" PRIu64, engine->stats.ticks);
  if (engine->transaction.time != WEIR_NO_TIME) {
    time_format(engine->transaction.time, time);
    buffer_printf(&line, " at %s", time);
  }
  buffer_printf(&line, ": %s", cause);
  if (event) {
    buffer_add_char(&line, ' ');
    write_term(&line, event->name);
    buffer_add_string(&line, " on ");
    write_term(&line, event->stream);
  }
  engine->round.first_of_tick = engine->stats.rounds;
  send(engine, &line);
}

void trace_match(WeirEngine *engine, const WeirStatement *rule, const char *verb, const Term *row) {
  Buffer line = {0};
  PrintStyle style = print_style_of(rule->algebra);
  buffer_printf(&line, "  round %" PRIu64 ": %s %s",
                engine->stats.rounds - engine->round.first_of_tick, rule->algebra->name, verb);
  for (size_t i = 0; i < rule->compiled.visible; i++) {
    const Variable *variable = &rule->algebra->variables[rule->compiled.vars[i]];
    if (!row[i] || variable->kind != VAR_NAMED)
      continue;
    buffer_printf(&line, " ?%s=", variable->name);
    print_term(&line, row[i], &style);
  }
  send(engine, &line);
}
