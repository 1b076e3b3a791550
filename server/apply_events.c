/* The commands that feed events, and that move a recording's clock. */
#include <inttypes.h>

#include "base/error.h"
#include "rdf/batch.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "server/expected.h"
#include "server/policy.h"
#include "server/provenance.h"
#include "server/registry/census.h"
#include "server/state.h"
#include "server/workers.h"

#define RECORDED_AGE (3600 * WEIR_SECOND)
#define AHEAD_MAX (300 * WEIR_SECOND)

/* The name of the clock that the events go on: the stream's, once it has one. */
static const char *choose_clock(const State *state, const Command *command, const WeirBatch *batch,
                                const WeirStreamInfo *stream, Problem *problem) {
  const char *own = stream->clock ? state_clock_name(state, stream->clock) : NULL;
  if (own && command->clock && strcmp(own, command->clock) != 0) {
    problem_set(problem, HTTP_CONFLICT, "<%s> is on the clock '%s', not on '%s'", stream->iri, own,
                command->clock);
    return NULL;
  }
  if (own || command->clock)
    return own ? own : command->clock;
  size_t item = 0;
  while (weir_batch_error(batch, item) && item + 1 < weir_batch_count(batch))
    item++;
  WeirTime first = weir_batch_time(batch, item);
  bool is_old = first != WEIR_NO_TIME && first < state->wall - RECORDED_AGE;
  return is_old && !state->options->clock.live ? RECORDED_CLOCK : LIVE_CLOCK;
}

/* The engine would refuse such an event alone, and take the rest of its message. */
static bool check_not_ahead(const State *state, const WeirBatch *batch, Problem *problem) {
  VEC_EACH (item, batch->items) {
    if (item->time <= state->wall + AHEAD_MAX)
      continue;
    char time[TIME_TEXT_SIZE];
    time_format(item->time, time);
    problem_set(problem, HTTP_BAD_REQUEST,
                "the event's time, %s, is more than five minutes ahead of the live clock", time);
    error_place(&problem->error, batch->source, item->line, 0);
    return false;
  }
  return true;
}

/* Ids are a publisher's own, on each stream. */
static Sha256 id_of(State *state, const Command *command) {
  Buffer *key = &state->scratch;
  key->length = 0;
  buffer_printf(key, "%s %s %s", command->agent, command->target, command->id);
  return digest_of(key->bytes, key->length);
}

static void add_counts(Buffer *json, uint64_t events, uint64_t late, bool is_duplicate) {
  json_add_count(json, "events", events);
  json_add_count(json, "late", late);
  json_add_flag(json, "duplicate", is_duplicate);
}

static bool check_failures(const State *state, Outcome *outcome) {
  if (!state->failed)
    return true;
  json_add_count(&outcome->json, "failed", state->failed);
  outcome->problem = (Problem){HTTP_UNPROCESSABLE, state->failure};
  return false;
}

static void prepare_clock(State *state, const WeirClock *clock) {
  if (clock_is_live(state, clock)) {
    state->has_live_stream = true;
    clocks_move_live(state);
  }
}

bool apply_events(State *state, const Command *command, Prepared *prepared, Outcome *outcome) {
  Problem *problem = &outcome->problem;
  WeirBatch *batch = prepared->batch;
  Sha256 id = command->id ? id_of(state, command) : (Sha256){0};
  MessageVerdict verdict =
      command->id ? message_ids_check(&state->message_ids, &id, &prepared->content) : MESSAGE_NEW;
  if (verdict == MESSAGE_DIFFERENT)
    return problem_set(problem, HTTP_CONFLICT, "an earlier, different message had the id '%s'",
                       command->id);
  if (!batch || verdict == MESSAGE_REPEATED) {
    add_counts(&outcome->json, 0, 0, verdict == MESSAGE_REPEATED);
    return true;
  }

  if (strcmp(command->target, NS_WEIR "provenance") == 0)
    return problem_set(problem, HTTP_FORBIDDEN,
                       "only the engine feeds weir:provenance: POST to /provenance");
  if (command->acts_as && !command_may_publish(state, command, batch, problem))
    return false;
  WeirStream *stream = state_stream(state, command->target, true, problem);
  if (!stream)
    return false;
  WeirStreamInfo before;
  weir_stream_info(stream, &before);
  const char *name = choose_clock(state, command, batch, &before, problem);
  WeirClock *clock = name ? state_clock_named(state, name, problem) : NULL;
  if (!clock || (clock_is_live(state, clock) && !check_not_ahead(state, batch, problem)))
    return false;
  if (command->id)
    message_ids_add(&state->message_ids, &id, &prepared->content);
  prepare_clock(state, clock);
  state->fed_streams += !before.clock;
  provenance_note_publisher(state, command, stream);
  if (state->expecting.count)
    expected_note_events(state, command->target, batch);
  if (state->seen_terms)
    census_note_events(state->seen_terms, command->target, batch);
  weir_stream_feed(stream, clock, batch, 0, weir_batch_count(batch));
  WeirStreamInfo after;
  weir_stream_info(stream, &after);
  add_counts(&outcome->json, weir_batch_count(batch) - batch->errors.count,
             after.late - before.late, false);
  json_add_text(&outcome->json, "clock", name);
  if (prepared->warnings.length)
    json_add_text(&outcome->json, "warning", buffer_string(&prepared->warnings));
  return check_failures(state, outcome);
}

bool apply_feed(State *state, const Command *command, const Prepared *prepared, Outcome *outcome) {
  WeirStream *stream = weir_engine_stream(state->engine, command->target);
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  WeirClock *clock =
      info.clock ? info.clock : state_clock_named(state, command->clock, &outcome->problem);
  if (!clock)
    return false;
  /* A live run moves its clock by commands of their own. */
  if (state->options->clock.live)
    state->has_live_stream = true;
  else
    prepare_clock(state, clock);
  weir_stream_feed(stream, clock, prepared->lent, prepared->first, prepared->count);
  return true;
}

bool apply_clock(State *state, const Command *command, Outcome *outcome) {
  Problem *problem = &outcome->problem;
  const NamedClock *named = state_find_clock(state, command->clock);
  if (!named)
    return problem_set(problem, HTTP_NOT_FOUND, "there is no clock '%s'", command->clock);
  if (clock_is_live(state, named->clock))
    return problem_set(problem, HTTP_CONFLICT,
                       "the live clock follows the wall clock, and cannot be moved or ended");
  if (command->time != WEIR_NO_TIME && command->time < weir_clock_time(named->clock)) {
    state_add_clock_json(&outcome->json, state, named);
    return problem_set(problem, HTTP_CONFLICT, "the clock is past that time, and cannot go back");
  }
  if (command->time != WEIR_NO_TIME)
    weir_clock_advance(named->clock, command->time);
  if (command->kind == COMMAND_CLOCK_END)
    workers_end_clock(state, named->clock);
  state_add_clock_json(&outcome->json, state, named);
  return check_failures(state, outcome);
}
