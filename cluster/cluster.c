#include "cluster/cluster.h"

#include "base/error.h"
#include "cluster/cluster_state.h"
#include "cluster/partition.h"
#include "engine/checkpoint.h"
#include "engine/program.h"

/* Every round goes to every partition, so there cannot be very many. */
enum { ROUNDS_OUT_MAX = 8, CREWS_MAX = 64 };

/* Twice the workers, so that as many again can join and find work. Where events are copied, each
 * further partition is further work. */
static unsigned partitions_for(const Cluster *self, const Part *part, size_t workers) {
  uint64_t count = self->options.partitions;
  if (part->split == SPLIT_NONE)
    return 1;
  if (!count)
    count = (workers < 2 ? 2 : workers) * (part->copies_events ? 1 : 2);
  return (unsigned)(count < PARTITIONS_MAX ? count : PARTITIONS_MAX);
}

static void forget(EngineTap *tap, WeirStatement *statement) {
  Remote *remote = statement->remote;
  Table *remotes = &((Cluster *)tap)->remotes;
  table_remove(remotes, table_find(remotes, &statement->number));
  combiner_free(remote->combiner);
  remote->combiner = NULL;
  remote->crew->adoption->program = NULL;
  statement->remote = NULL;
}

/* With `dismisses`, the workers and the broker are told at once. */
static void adoption_free(Cluster *self, Adoption *adoption, bool dismisses) {
  VEC_EACH (crew, adoption->crews) {
    VEC_EACH (share, crew->shares) {
      Buffer unsent = writer_take(&share->writer, self->engine->dict);
      buffer_free(&unsent);
      record_writer_free(&share->writer.record);
    }
    if (dismisses)
      dispatch_remove(self->dispatch, crew->team);
    self->partitions -= crew->shares.count;
    VEC_FREE(crew->shares);
    event_router_free(crew->router);
    VEC_REMOVE(self->crews, crew);
  }
  VEC_REMOVE(self->adoptions, adoption);
  VEC_FREE(adoption->crews);
  VEC_FREE(adoption->remotes);
  cluster_plan_free(&adoption->plan);
  mem_free(adoption);
}

static WeirStatus add_crew(Cluster *self, Adoption *adoption, const Part *part, size_t workers,
                           WeirError *error) {
  unsigned count = partitions_for(self, part, workers);
  Team *team =
      dispatch_add(self->dispatch, part->members.items[0]->statement->name, count,
                   partition_describe(part, count), partition_first_checkpoint(part), error);
  if (!team)
    return WEIR_IO;
  VEC_PUSH(adoption->crews, (Crew){adoption, part, team,
                                   .router = event_router_new(part, count, self->engine->store)});
  Crew *crew = &VEC_LAST(adoption->crews);
  for (unsigned i = 0; i < count; i++)
    VEC_PUSH(crew->shares, (Share){.writer.record = record_writer()});
  VEC_PUSH(self->crews, crew);
  self->partitions += count;
  return WEIR_OK;
}

static void detach_members(Cluster *self, Crew *crew) {
  Buffer label = {0};
  VEC_EACH (each, crew->part->members) {
    const Member *member = *each;
    bool is_partial = member->split == SPLIT_BY_KEY && member->key.is_partial;
    VEC_PUSH(
        crew->adoption->remotes,
        (Remote){member, crew, .combiner = is_partial ? combiner_new(member->statement) : NULL});
    Remote *remote = &VEC_LAST(crew->adoption->remotes);
    uint32_t id = table_insert(&self->remotes, &member->statement->number, &(bool){false});
    *(Remote **)table_payload(&self->remotes, id) = remote;
    label.length = 0;
    member_describe(member, &label);
    remote_detach(member->statement, remote, buffer_string(&label), self->is_open);
  }
  buffer_free(&label);
}

static void warn_of_keeping_all(const Cluster *self, const Member *culprit) {
  Buffer text = {0};
  buffer_printf(&text, "the workers are not used, as '%s' %s", culprit->statement->name,
                culprit->reason);
  self->options.on_warning(buffer_string(&text));
  buffer_free(&text);
}

static WeirStatus adopt(Cluster *cluster, WeirProgram *program, WeirError *error) {
  cluster_catch_up(cluster);
  Adoption *adoption = MEM_NEW(Adoption);
  adoption->program = program;
  adoption->plan = cluster_plan(program, cluster->is_open);
  VEC_PUSH(cluster->adoptions, adoption);
  if (adoption->plan.keeps_all)
    warn_of_keeping_all(cluster, adoption->plan.keeps_all);
  size_t parts = adoption->plan.parts.count, workers = dispatch_worker_count(cluster->dispatch);
  /* Neither list moves from here on. */
  VEC_RESERVE(adoption->crews, parts);
  VEC_RESERVE(adoption->remotes, adoption->plan.members.count);
  WeirStatus status = WEIR_OK;
  if (parts && cluster->is_open && !workers)
    status = error_set(error, WEIR_IO, "there is no worker");
  else if (cluster->crews.count + parts > CREWS_MAX)
    status = error_set(error, WEIR_LIMIT, "the workers have their limit of %d parts", CREWS_MAX);
  for (size_t i = 0; status == WEIR_OK && i < parts; i++)
    status = add_crew(cluster, adoption, &adoption->plan.parts.items[i], workers, error);
  if (status != WEIR_OK || !parts) {
    adoption_free(cluster, adoption, true);
    return status;
  }
  VEC_EACH (crew, adoption->crews)
    detach_members(cluster, crew);
  cluster->emitted_at_start = cluster->engine->stats.emitted;
  VEC_EACH (remote, adoption->remotes)
    if (!cluster_failure(cluster))
      gather_first_partials(cluster, remote);
  /* The answers tell when the windows that it starts with are due. */
  VEC_EACH (clock, cluster->engine->clocks)
    if (weir_clock_time(*clock) != WEIR_NO_TIME)
      rounds_send_step(cluster, *clock, WIRE_ADVANCE, weir_clock_time(*clock), 0);
  return WEIR_OK;
}

static bool must_give_some_back(const Adoption *adoption) {
  ClusterPlan plan = cluster_plan(adoption->program, true);
  bool must = false;
  VEC_EACH (member, plan.members)
    must |= member->split == SPLIT_KEPT && member->statement->remote;
  cluster_plan_free(&plan);
  return must;
}

/* What is not handed over again runs here, which is as right. */
static void recall_what_rules_reach(Cluster *self) {
  cluster_catch_up(self);
  for (size_t i = self->adoptions.count; i-- && !cluster_failure(self);) {
    Adoption *adoption = self->adoptions.items[i];
    WeirProgram *program = adoption->program;
    if (!program || adoption->failure.status || !must_give_some_back(adoption))
      continue;
    remote_recall(program);
    adoption_free(self, adoption, true);
    adopt(self, program, &(WeirError){0});
  }
}

WeirStatus cluster_adopt(Cluster *cluster, const WeirProgram *program, WeirError *error) {
  bool writes = false;
  VEC_EACH (statement, program->statements)
    writes |= statement_writes(*statement);
  if (writes)
    recall_what_rules_reach(cluster);
  return adopt(cluster, (WeirProgram *)program, error);
}

bool cluster_may_fail(const Cluster *cluster) {
  return cluster->adoptions.count && cluster->adoptions.items[0]->plan.may_fail;
}

static void gather_down_to(Cluster *self, size_t rounds) {
  while (!self->is_gathering && gather_round(self, self->unanswered.count > rounds)) {
  }
}

void cluster_keep_up(Cluster *cluster) {
  gather_down_to(cluster, ROUNDS_OUT_MAX);
}

void cluster_catch_up(Cluster *cluster) {
  if (cluster->is_gathering || cluster_failure(cluster))
    return;
  rounds_flush(cluster);
  gather_down_to(cluster, 0);
}

static void run_step(Cluster *self, WeirClock *clock, WireStep kind, WeirTime now) {
  self->latest_answer = WEIR_NO_TIME;
  if (self->crews.count && !cluster_failure(self))
    rounds_send_step(self, clock, kind, now, 0);
  gather_down_to(self, 0);
}

void cluster_finish(Cluster *cluster, WeirClock *clock) {
  WeirClockOptions options = clock->options;
  engine_set_clock_delays(clock, 0, options.grace); /* which takes the events that wait */
  clock->options = options;
  cluster_catch_up(cluster);
  weir_clock_finish(clock);
  run_step(cluster, clock, WIRE_FINISH, 0);
  if (cluster->latest_answer > clock->timeline.now)
    clock->timeline.now = cluster->latest_answer;
  rounds_note_time(cluster, clock);
}

void cluster_reset(Cluster *cluster, WeirClock *clock) {
  cluster_catch_up(cluster);
  cluster->is_resetting = true;
  run_step(cluster, clock, WIRE_RESET, clock->timeline.now);
  cluster->is_resetting = false;
  weir_clock_reset(clock);
  rounds_note_time(cluster, clock);
  VEC_EACH (crew, cluster->crews)
    event_router_restart((*crew)->router);
}

static void contents(EngineTap *tap, WeirStatement *statement, Rows *out) {
  Cluster *self = (Cluster *)tap;
  cluster_catch_up(self);
  if (!cluster_failure(self))
    gather_contents(self, statement->remote, out);
}

void cluster_collect(Cluster *cluster, bool with_store) {
  cluster_catch_up(cluster);
  if (cluster->crews.count && !cluster_failure(cluster))
    gather_state(cluster, with_store);
}

const WeirError *cluster_failure(const Cluster *cluster) {
  const WeirError *failure = dispatch_failure(cluster->dispatch);
  return failure->status ? failure : NULL;
}

void cluster_evict_failed(Cluster *cluster) {
  const WeirError *failure = cluster_failure(cluster);
  for (size_t i = cluster->adoptions.count; i--;) {
    Adoption *adoption = cluster->adoptions.items[i];
    if (adoption->program && (failure || adoption->failure.status))
      remote_evict(adoption->program, failure ? failure : &adoption->failure);
    if (!adoption->program)
      adoption_free(cluster, adoption, true);
  }
  if (cluster->crews.count)
    return;
  dispatch_failure(cluster->dispatch)->status = WEIR_OK;
  cluster->unanswered.count = 0;
  cluster->round_clock = NULL;
  VEC_EACH (clock, cluster->engine->clocks)
    (*clock)->remote_due = WEIR_NEVER;
}

Cluster *cluster_open(WeirEngine *engine, const ClusterOptions *options, bool is_open,
                      WeirError *error) {
  Dispatch *dispatch = dispatch_open(options, error);
  if (!dispatch)
    return NULL;
  Cluster *self = MEM_NEW(Cluster);
  *self = (Cluster){{rounds_tap_event, rounds_tap_end, contents, forget},
                    engine,
                    *options,
                    is_open,
                    .dispatch = dispatch};
  table_init(&self->remotes, 1, sizeof(Remote *));
  engine->tap = &self->tap;
  engine_keep_events(engine);
  for (size_t i = 0; is_open && i < COUNT_OF(self->watches); i++) {
    self->watches[i] = (StoreWatch){{{.g = i ? TERM_DEFAULT_GRAPH : 0}, rounds_watch_store}, self};
    network_watch(engine->network, &self->watches[i].watch);
  }
  return self;
}

void cluster_close(Cluster *cluster) {
  if (!cluster)
    return;
  STATEMENTS_EACH (statement, cluster->engine)
    if ((*statement)->remote)
      forget(&cluster->tap, *statement);
  while (cluster->adoptions.count)
    adoption_free(cluster, VEC_LAST(cluster->adoptions), false);
  for (size_t i = 0; cluster->is_open && i < COUNT_OF(cluster->watches); i++)
    network_unwatch(cluster->engine->network, &cluster->watches[i].watch);
  cluster->engine->tap = NULL;
  dispatch_close(cluster->dispatch);
  table_free(&cluster->remotes);
  VEC_FREE(cluster->adoptions);
  VEC_FREE(cluster->crews);
  VEC_FREE(cluster->events);
  VEC_FREE(cluster->changes);
  VEC_FREE(cluster->told);
  VEC_FREE(cluster->unanswered);
  mem_free(cluster->file);
  mem_free(cluster);
}
