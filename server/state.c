#include "server/state.h"

#include "base/breach.h"
#include "base/error.h"
#include "engine/checkpoint.h"
#include "server/entry.h"
#include "server/following.h"
#include "server/journal.h"
#include "server/log.h"
#include "server/parts.h"
#include "server/policy.h"
#include "server/programs.h"
#include "server/provenance.h"
#include "server/schemas.h"
#include "server/small_sets.h"
#include "server/workers.h"

enum { STREAMS_MAX = 10000, WARNINGS_BYTES_MAX = 8192 };

static void add_warning(State *state, const WeirError *warning) {
  if (state->warnings.length > WARNINGS_BYTES_MAX)
    return;
  json_add_separator(&state->warnings);
  json_add_error(&state->warnings, warning);
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  State *state = data;
  if (kind == WEIR_NOTICE_WARNING) {
    add_warning(state, notice);
    log_notice(LOG_LEVEL_WARNING, "warning", notice);
  } else if (kind == WEIR_NOTICE_LATE) {
    log_notice(LOG_LEVEL_DEBUG, "late", notice);
  } else if (kind == WEIR_NOTICE_FAILURE) {
    if (!state->failed++)
      state->failure = *notice;
    log_notice(LOG_LEVEL_WARNING, "failure", notice);
  }
  const WeirEngineOptions *sinks = &state->options->engine;
  if (sinks->on_notice && !state->is_replaying)
    sinks->on_notice(sinks->data, kind, notice);
}

State *state_new_empty(const ServerOptions *options) {
  State *state = MEM_NEW(State);
  state->settings = *options;
  state->options = &state->settings;
  state->wall = WEIR_NO_TIME;
  state->topic_serial = random_word() >> 1;
  state->named_serial = random_word() >> 1;
  message_ids_init(&state->message_ids);
  link_init(&state->sets);
  link_init(&state->unnamed);
  table_init(&state->programs, SHA256_WORDS, sizeof(Program *));
  table_init(&state->topics, 1, sizeof(Topic *));
  table_init(&state->schemas, 1, sizeof(Schema));
  state->schema_seed = random_word();
  table_init(&state->stream_topics, 1, sizeof(Topic *));
  return state;
}

/* Reads a document of the command that is being applied, for LOAD. */
static WeirStatus fetch(void *data, const char *iri, QuadSink sink, void *sink_data,
                        WeirError *error) {
  State *state = data;
  for (const Command *command = state->applying; command < state->applying + state->applying_count;
       command++) {
    VEC_EACH (document, command->documents) {
      if (strcmp(document->name, iri) != 0)
        continue;
      if (!document->failure)
        return command_read(command, document, engine_dict(state->engine), sink, sink_data, error);
      return error_set(error, document->is_forbidden ? WEIR_FORBIDDEN : WEIR_IO, "%s",
                       document->failure);
    }
  }
  return error_set(error, WEIR_LIMIT, "a request may LOAD at most %d documents", LOADS_MAX);
}

void state_make_engine(State *state) {
  WeirEngineOptions settings = state->options->engine;
  settings.on_notice = on_notice;
  settings.data = state;
  state->engine = weir_engine_new(&settings);
  engine_set_fetch(state->engine, fetch, state);
  following_allow(state);
  clocks_start(state);
  if (state->database)
    engine_keep_events(state->engine);
}

State *state_new(const ServerOptions *options) {
  State *state = state_new_empty(options);
  state_make_engine(state);
  return state;
}

void state_free(State *state) {
  if (!state)
    return;
  notes_drop(&state->outbox);
  parts_free(state);
  programs_free(state);
  VEC_FREE(state->expecting);
  schemas_free(state);
  topics_free(state);
  weir_engine_free(state->engine);
  VEC_EACH (clock, state->clocks)
    mem_free(clock->name);
  VEC_FREE(state->clocks);
  message_ids_free(&state->message_ids);
  table_free(&state->programs);
  buffer_free(&state->scratch);
  buffer_free(&state->warnings);
  buffer_free(&state->policy);
  buffer_free(&state->findings.past);
  database_close(state->database);
  VEC_FREE(state->sent_streams);
  VEC_FREE(state->loaded);
  VEC_EACH (text, state->stored_texts)
    mem_free(*text);
  VEC_FREE(state->stored_texts);
  mem_free(state);
}

WeirStream *state_find_stream(const State *state, const char *iri) {
  for (size_t i = 0; i < weir_engine_stream_count(state->engine); i++) {
    WeirStream *stream = weir_engine_stream_at(state->engine, i);
    WeirStreamInfo info;
    weir_stream_info(stream, &info);
    if (strcmp(info.iri, iri) == 0)
      return stream;
  }
  return NULL;
}

/* Streams last for ever, so those that subscribers only name must leave room for publishers'. */
WeirStream *state_stream(State *state, const char *iri, bool is_to_feed, Problem *problem) {
  size_t count = weir_engine_stream_count(state->engine);
  bool has_room =
      is_to_feed ? state->fed_streams < STREAMS_MAX : count - state->fed_streams < STREAMS_MAX;
  WeirStream *stream =
      has_room ? weir_engine_stream(state->engine, iri) : state_find_stream(state, iri);
  if (!stream)
    problem_set(problem, HTTP_UNPROCESSABLE, "the server is at its limit of %d streams",
                STREAMS_MAX);
  return stream;
}

static bool is_tick_without_event(CommandKind kind) {
  return kind != COMMAND_EVENTS && kind != COMMAND_FEED && kind != COMMAND_ADD_STREAM &&
         kind != COMMAND_FOLLOW && kind != COMMAND_LINK_MESSAGE;
}

static void begin(State *state, Command *commands, size_t count) {
  /* The wall clock can be set back, and a live clock cannot. */
  WeirTime wall = commands[0].wall ? commands[0].wall : wall_time();
  state->wall = wall > state->wall ? wall : state->wall;
  for (size_t i = 0; i < count; i++)
    commands[i].wall = state->wall;
  command_settle_agent(state, commands);
  state->commands++;
  provenance_set_caller(state->engine, commands[0].agent, state->wall);
  CommandKind kind = commands[0].kind;
  if (kind == COMMAND_TIME_PASSES || (is_tick_without_event(kind) && clocks_follow_wall(state)))
    clocks_move_live(state);
  workers_catch_up(state);
  tasks_run(&state->afterwards, state);
  state->applying = commands;
  state->applying_count = count;
  state->failed = 0;
  state->warnings.length = 0;
}

static void end(State *state, Outcome *outcome) {
  workers_catch_up(state);
  provenance_set_caller(state->engine, NULL, state->wall);
  if (state->journal)
    entry_append(&journal_pending(state->journal)->log, state->applying, state->applying_count,
                 &state->findings);
  if (state->findings.past.bytes)
    buffer_free(&state->findings.past);
  state->findings.was_refused = false;
  state->applying_count = 0;
  if (state->warnings.length &&
      (outcome->json.length || state->applying->kind == COMMAND_SUBSCRIBE)) {
    json_add_name(&outcome->json, "warnings");
    buffer_printf(&outcome->json, "[%s]", buffer_string(&state->warnings));
  }
  tasks_run(&state->afterwards, state);
}

static bool dispatch(State *state, const Command *command, Prepared *prepared, Outcome *outcome) {
  switch (command->kind) {
  case COMMAND_EVENTS:
    return apply_events(state, command, prepared, outcome);
  case COMMAND_UPDATE:
    return apply_update(state, command, outcome);
  case COMMAND_GRAPH_ADD:
  case COMMAND_GRAPH_REPLACE:
  case COMMAND_GRAPH_DELETE:
    return apply_graph(state, command, prepared, outcome);
  case COMMAND_REGISTER:
  case COMMAND_SUBSCRIBE:
    return programs_register(state, command, 1, outcome);
  case COMMAND_UNREGISTER:
  case COMMAND_UNSUBSCRIBE:
    return programs_remove(state, command, outcome);
  case COMMAND_CLOCK_ADVANCE:
  case COMMAND_CLOCK_END:
    return apply_clock(state, command, outcome);
  case COMMAND_ACCOUNT:
    return apply_account(state, command, outcome);
  case COMMAND_POLICY:
  case COMMAND_POLICY_DELETE:
    return apply_policy(state, command, outcome);
  case COMMAND_ADD_STREAM:
    return state_stream(state, command->target, false, &outcome->problem);
  case COMMAND_FOLLOW:
    return programs_follow(state, command, outcome);
  case COMMAND_ANSWER:
    return apply_answer(state, command);
  case COMMAND_PART:
    return apply_part(state, command, outcome);
  case COMMAND_PART_REMOVAL:
    return apply_part_removal(state, command, outcome);
  case COMMAND_LINK_MESSAGE:
    return apply_link_message(state, command, outcome);
  case COMMAND_FEED:
    return apply_feed(state, command, prepared, outcome);
  default:
    return true;
  }
}

static bool keeps_more(CommandKind kind) {
  return kind == COMMAND_EVENTS || kind == COMMAND_GRAPH_ADD || kind == COMMAND_REGISTER ||
         kind == COMMAND_SUBSCRIBE || kind == COMMAND_ACCOUNT;
}

/* A replay cannot tell where memory ran out. So a command that is to be logged is refused for
 * memory before it starts, or not at all. */
void state_apply_alone(State *state, Command *command, Prepared *prepared, const char *warnings,
                       Outcome *outcome) {
  if (UNLIKELY(memory_admit(NULL) != WEIR_OK))
    topics_forget_spooled(state);
  if (keeps_more(command->kind) &&
      engine_admit(state->engine, &outcome->problem.error) != WEIR_OK) {
    outcome->problem.status = HTTP_UNAVAILABLE;
    prepared_free(prepared);
    return;
  }
  bool overlooked = breach_overlook_memory(state->database != NULL);
  begin(state, command, 1);
  if (warnings)
    buffer_add_string(&state->warnings, warnings);
  dispatch(state, command, prepared, outcome);
  end(state, outcome);
  breach_overlook_memory(overlooked);
  prepared_free(prepared);
  if (UNLIKELY(state->parts != NULL))
    parts_ship(state);
}

void state_apply(State *state, Command *command, Prepared *prepared, Outcome *outcome) {
  if (prepared->batch && schemas_note_events(state, command, prepared->batch))
    small_renew_waiting(state, command);
  if (small_concerns(state, command))
    small_apply(state, command, outcome);
  else
    state_apply_alone(state, command, prepared, NULL, outcome);
}

void state_apply_own(State *state, Command *command) {
  Outcome outcome = {0};
  state_apply(state, command, &(Prepared){0}, &outcome);
  buffer_free(&outcome.json);
  command_free(command);
}

bool state_start(State *state, Command *commands, size_t count, Problem *problem) {
  Outcome outcome = {0};
  begin(state, commands, count);
  bool is_started = programs_register(state, commands, count, &outcome);
  end(state, &outcome);
  buffer_free(&outcome.json);
  *problem = outcome.problem;
  return is_started;
}

WeirTime state_next_due(const State *state) {
  return weir_clock_next_due(state->clocks.items[0].clock);
}
