#include "server/workers.h"

#include "server/parts.h"

#ifdef HAVE_NATS
#include "engine/state.h"
#include "server/journal.h"
#include "server/log.h"
#include "server/programs.h"

static void warn(const char *text) {
  log_text(LOG_LEVEL_WARNING, "cluster", "message", text);
}

bool workers_open(State *state, WeirError *error) {
  ClusterOptions options = state->options->cluster;
  options.on_warning = options.on_warning ? options.on_warning : warn;
  if (options.url)
    state->cluster = cluster_open(state->engine, &options, true, error);
  LINK_EACH (link, &state->sets)
    workers_adopt(state, CONTAINER_OF(link, Program, link)->running);
  return state->cluster || !options.url;
}

void workers_close(State *state) {
  cluster_close(state->cluster);
  state->cluster = NULL;
}

void workers_adopt(State *state, const WeirProgram *program) {
  WeirError error;
  if (state->cluster && program && cluster_adopt(state->cluster, program, &error) != WEIR_OK)
    engine_notify(state->engine, WEIR_NOTICE_WARNING, "'%s' runs in the server itself: %s",
                  program->statements.items[0]->name, error.message);
}

void workers_catch_up(State *state) {
  if (!state->cluster)
    return;
  cluster_catch_up(state->cluster);
  if (state->journal && cluster_failure(state->cluster))
    journal_fail(state->journal, cluster_failure(state->cluster));
  else
    cluster_evict_failed(state->cluster);
}

#else

bool workers_open(State *state, WeirError *error) {
  (void)state, (void)error;
  return true;
}

void workers_close(State *state) {
  (void)state;
}

void workers_adopt(State *state, const WeirProgram *program) {
  (void)state, (void)program;
}

void workers_catch_up(State *state) {
  (void)state;
}

#endif

void workers_end_clock(State *state, WeirClock *clock) {
#ifdef HAVE_NATS
  if (state->cluster) {
    cluster_finish(state->cluster, clock);
    cluster_reset(state->cluster, clock);
    return;
  }
#endif
  WeirTime last = weir_clock_time(clock);
  weir_clock_finish(clock);
  if (state->parts)
    parts_end_clock(state, clock, last);
  weir_clock_reset(clock);
}
