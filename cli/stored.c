#include "cli/stored.h"

#include "base/hash.h"
#include "base/limit.h"
#include "cli/cluster_options.h"
#include "cli/messages.h"
#include "cli/remotes.h"
#include "cli/show.h"
#include "cli/stop.h"
#include "engine/embed.h"
#include "rdf/batch.h"
#include "server/entry.h"
#include "server/log.h"
#include "server/programs.h"
#include "server/recovery.h"
#include "server/startup.h"
#include "server/workers.h"
#ifdef HAVE_NATS
#include "connect/nats.h"
#endif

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

typedef struct {
  Driver driver;
  ServerOptions options;
  State *state;
  const char *clock;
  bool has_failed;
} StoredDriver;

/* Once it has, a signal must not leave checkpoints behind in the broker. */
static bool join_cluster(State *state) {
  WeirError error;
  if (state->options->cluster.url)
    stop_on_signals();
  return succeeds(workers_open(state, &error) ? WEIR_OK : error.status, &error);
}

static const WeirProgram *set_up(Driver *driver, const Setup *setup) {
  State *state = ((StoredDriver *)driver)->state;
  Sources sources = {0}, written = {0};
  Shows shows = {0};
  WeirError error;
  bool is_ready = setup_read_written(setup, &sources, &written) &&
                  shows_add(&shows, setup, &sources) && join_cluster(state) &&
                  stored_load_data(state, setup, &sources) &&
                  succeeds(stored_register(state, setup, &sources, &written, NULL, &error), &error);
  sources_free(&sources);
  sources_free(&written);
  shows_free(&shows);
  return is_ready ? engine_all_statements(state->engine) : NULL;
}

/* Failures of single events have gone to the notices. */
static void apply(StoredDriver *self, Command *command, Prepared *prepared) {
  Outcome outcome = {0};
  WeirTime started = steady_time();
  command->clock = mem_string(self->clock);
  state_apply(self->state, command, prepared, &outcome);
  journal_release(self->state->journal, steady_time() - started);
  buffer_free(&outcome.json);
  command_free(command);
}

static void feed(Driver *driver, WeirStream *stream, const Slice *slice) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  Command command = {.kind = COMMAND_FEED,
                     .target = mem_string(info.iri),
                     .source = mem_string(slice->batch->source)};
  feed_write(&command.text, slice->batch, slice->first, slice->count);
  apply((StoredDriver *)driver, &command,
        &(Prepared){.lent = slice->batch, .first = slice->first, .count = slice->count});
}

static void advance(Driver *driver, WeirTime time) {
  StoredDriver *self = (StoredDriver *)driver;
  Command command = self->options.clock.live
                        ? (Command){.kind = COMMAND_TIME_PASSES, .wall = time}
                        : (Command){.kind = COMMAND_CLOCK_ADVANCE, .time = time};
  apply(self, &command, &(Prepared){0});
}

static void finish(Driver *driver) {
  apply((StoredDriver *)driver, &(Command){.kind = COMMAND_CLOCK_END, .time = WEIR_NO_TIME},
        &(Prepared){0});
}

static void answer(Driver *driver, Buffer *record) {
  Command command = {.kind = COMMAND_ANSWER, .text = *record};
  *record = (Buffer){0};
  apply((StoredDriver *)driver, &command, &(Prepared){0});
}

static bool sync_log(Driver *driver) {
  StoredDriver *self = (StoredDriver *)driver;
  WeirError error;
  self->has_failed =
      self->has_failed || !succeeds(journal_sync(self->state->journal, &error), &error);
  return !self->has_failed;
}

static bool close_database(Driver *driver) {
  StoredDriver *self = (StoredDriver *)driver;
  workers_close(self->state);
  if (self->has_failed)
    state_close(self->state, NULL);
  bool is_closed = stored_close(self->state) && !self->has_failed;
#ifdef HAVE_NATS
  nats_stop();
#endif
  mem_free(self);
  return is_closed;
}

Driver *stored_driver_open(const Setup *setup, const Timing *timing,
                           const DatabaseOptions *database, const Remotes *remotes,
                           const ClusterOptions *cluster) {
  StoredDriver *self = MEM_NEW(StoredDriver);
  self->options = stored_options(database->folder);
  self->options.database = *database;
  self->options.engine = setup->engine;
  self->options.clock = timing->clock;
  self->options.reader = timing->reader;
  self->options.remotes = remotes->options;
  self->options.registry = remotes->registry;
  self->options.cluster = cluster_options_for_run(cluster);
  self->clock = timing->clock.live ? LIVE_CLOCK : RECORDED_CLOCK;
  self->state = stored_open(&self->options);
  if (!self->state) {
    mem_free(self);
    return NULL;
  }
  self->driver = (Driver){self->state->engine,
                          state_find_clock(self->state, self->clock)->clock,
                          hash_mix(self->state->commands),
                          set_up,
                          feed,
                          advance,
                          finish,
                          sync_log,
                          close_database,
                          answer,
                          .follower = NULL};
  return &self->driver;
}
