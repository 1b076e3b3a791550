/* PASN-QL's windows read the archive, so that "the last hour" is whole from the start. */
#include "dialects/display.h"
#include "rete/compile.h"
#include "server/archiver.h"
#include "server/past.h"
#include "server/small_text.h"
#include "sparql/predicates.h"

typedef struct {
  const State *state;
  const Script *script;
  WeirTime from;
  WeirDuration downstream; /* the longest window on a stream that the text emits itself */
  WeirTime earliest_now;
  const char *unarchived;
  bool has_fixed_past;
} Reach;

/* WEIR_NO_TIME if it has had no event. Of a variable, that of the stream that is furthest behind.
 */
static WeirTime time_of(const State *state, const char *iri) {
  WeirTime earliest = WEIR_NEVER;
  for (size_t i = 0; i < weir_engine_stream_count(state->engine); i++) {
    WeirStreamInfo info;
    weir_stream_info(weir_engine_stream_at(state->engine, i), &info);
    if (!info.clock || (iri && strcmp(info.iri, iri) != 0))
      continue;
    bool is_live = info.clock == state_find_clock(state, LIVE_CLOCK)->clock;
    WeirTime time = is_live ? wall_time() : weir_clock_time(info.clock);
    /* A recording that has been ended lies wholly in the past. */
    earliest = time == WEIR_NO_TIME ? earliest : time < earliest ? time : earliest;
    if (iri)
      return earliest;
  }
  return earliest == WEIR_NEVER ? WEIR_NO_TIME : earliest;
}

static void take_source(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Reach *reach = data;
  const Window *window = &source->window;
  const char *iri = source->stream.term ? term_entry(source->stream.term)->text : NULL;
  WeirDuration range = window->kind == WINDOW_RANGE ? window->size + window->delay : 0;
  WeirTime start = window->kind == WINDOW_FIXED ? window->from : WEIR_NEVER;
  if (iri && script_emits(reach->script, source->stream.term)) {
    reach->downstream = range > reach->downstream ? range : reach->downstream;
    reach->from = start < reach->from ? start : reach->from;
    return;
  }
  if (!archiver_keeps(reach->state->archiver, iri))
    reach->unarchived = iri ? iri : "*";
  WeirTime now = time_of(reach->state, iri);
  if (now == WEIR_NO_TIME)
    return;
  reach->earliest_now = now < reach->earliest_now ? now : reach->earliest_now;
  reach->has_fixed_past |= start <= now;
  /* A stepped window began at a multiple of its step. */
  if (range && now != WEIR_NEVER)
    start = now - range - window->step;
  reach->from = start < reach->from ? start : reach->from;
}

static WeirTime reach_of(const State *state, const Script *script, Buffer *warnings) {
  Reach reach = {state, script, .from = WEIR_NEVER, .earliest_now = WEIR_NEVER};
  bool has_show = false;
  VEC_EACH (statement, script->statements) {
    Display display = display_of(*statement);
    has_show |= display.is_show;
    display_free(&display);
    statement_each_source(*statement, take_source, &reach);
  }
  if (has_show && reach.unarchived && reach.has_fixed_past && warnings) {
    Buffer message = {0};
    buffer_printf(&message,
                  "a window starts in the past, but holds only what comes from now on, as <%s> is "
                  "not archived; see --archive",
                  reach.unarchived);
    json_add_separator(warnings);
    json_add_string(warnings, buffer_string(&message));
    buffer_free(&message);
  }
  WeirTime from = reach.from < reach.earliest_now ? reach.from : reach.earliest_now;
  bool looks_back = reach.downstream || reach.from <= reach.earliest_now;
  if (!has_show || reach.unarchived || from == WEIR_NEVER || !looks_back)
    return WEIR_NEVER;
  return from - reach.downstream;
}

bool past_infer(const State *state, Command *command, Buffer *warnings) {
  Dict *dict = dict_new_private();
  Script *script = NULL;
  Problem ignored = {0};
  WeirTime from =
      !command->is_from_past && command_parse(command, state->options, dict, &script, &ignored)
          ? reach_of(state, script, warnings)
          : WEIR_NEVER;
  script_free(script);
  dict_free(dict);
  if (from == WEIR_NEVER)
    return false;
  command->is_from_past = true;
  command->time = from;
  form_add(&command->dataset, SMALL_PAST, "");
  return true;
}
