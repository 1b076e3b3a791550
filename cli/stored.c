#include "cli/stored.h"

#include "base/limit.h"
#include "cli/messages.h"
#include "engine/embed.h"
#include "server/log.h"
#include "server/programs.h"
#include "server/recovery.h"
#include "server/startup.h"

#define UNLIMITED (INT64_MAX / 2)

static void print_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  (void)data;
  (void)kind;
  print_warning(notice);
}

ServerOptions stored_options(const char *folder) {
  log_set_level(LOG_LEVEL_ERROR);
  return (ServerOptions){.limits = {.message_bytes = UNLIMITED,
                                    .query_bytes = UNLIMITED,
                                    .query_work = limit_of(LIMIT_QUERY_WORK),
                                    .query_time = UNLIMITED},
                         .engine = {.seed = random_word(), .on_notice = print_notice},
                         .clock = timing_defaults().clock,
                         .database = {.folder = folder, .keeps_settings = true},
                         .is_offline = true};
}

State *stored_open(const ServerOptions *options) {
  WeirError error;
  State *state = state_open(options, (JournalOutput){0}, &error);
  if (!state)
    print_error(&error);
  return state;
}

State *stored_read(const ServerOptions *options) {
  WeirError error;
  Database *reader = database_open_reader(options->database.folder, &error);
  State *state = reader ? state_read(reader, options, &error) : NULL;
  if (!state)
    print_error(&error);
  return state;
}

static WeirStatus load(void *state, const char *path, const char *graph, WeirError *error) {
  return state_load_data(state, path, graph, error);
}

bool stored_load_data(State *state, const Setup *setup, const Sources *sources) {
  WeirError error;
  return setup_load_data(setup, sources, load, state) &&
         succeeds(state_save_data(state, &error), &error);
}

/* A run's shows and sinks are not a server's, so of its texts only components go in as written. One
 * that an earlier run stored in translation stays so, and keeps its windows. */
static bool goes_as_written(const State *state, const Setup *setup, const WeirSource *translated,
                            const WeirSource *written) {
  if (setup->is_served || language_of(written) != LANGUAGE_SMC)
    return setup->is_served;
  Command command;
  command_from_source(&command, translated);
  bool is_stored = programs_have(state, &command);
  command_free(&command);
  return !is_stored;
}

WeirStatus stored_register(State *state, const Setup *setup, const Sources *sources,
                           const Sources *written, const _Atomic bool *is_cancelled,
                           WeirError *error) {
  Sources chosen = {0}; /* borrowed */
  for (size_t i = 0; i < sources->count; i++) {
    bool is_written = i < written->count && written->items[i].text &&
                      goes_as_written(state, setup, &sources->items[i], &written->items[i]);
    VEC_PUSH(chosen, is_written ? written->items[i] : sources->items[i]);
    if (is_written && setup->base)
      VEC_LAST(chosen).base = setup->base;
  }
  WeirStatus status = state_register(state, chosen.items, chosen.count, is_cancelled, error);
  VEC_FREE(chosen);
  return status;
}

bool stored_close(State *state) {
  WeirError error;
  bool is_closed = succeeds(state_close(state, &error), &error);
  state_free(state);
  return is_closed;
}
