#include "cli/stored_driver.h"

#include "base/hash.h"
#include "cli/cluster_options.h"
#include "cli/messages.h"
#include "cli/remotes.h"
#include "cli/show.h"
#include "cli/stop.h"
#include "cli/stored.h"
#include "engine/embed.h"
#include "rdf/batch.h"
#include "server/entry.h"
#include "server/recovery.h"
#include "server/workers.h"
#ifdef HAVE_NATS
#include "connect/nats.h"
#endif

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
