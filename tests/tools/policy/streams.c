/* The queries of a random play run on three engines.
 *
 * The first has a policy. Each query stands in it twice: for the agent, and for the owner or
 * another agent. The second has none, and is given only the triples that the agent may read. Their
 * reports must be the same.
 *
 * In half of the plays the first engine starts under another policy, or with other classes, and
 * comes to the second's on the way. From then on, its time windows must hold the same rows.
 *
 * The third is as the first, but restarts from checkpoints, and must report just what that does. */
#include <stdio.h>
#include <string.h>

#include "engine/clock.h"
#include "rdf/batch.h"
#include "tests/tools/model/author.h"
#include "tests/tools/model/player.h"
#include "tests/tools/policy/reference.h"
#include "tests/tools/policy/trials.h"

enum { GUARDED, COPY, RESTARTED, ENGINES, QUERIES = SLOTS / 2 };

static const Vocabulary words = {{"n0", "n1", "n2", "m1"}, {"p", "q", "v", "w"}, "g", {"a", "b"}};

typedef struct {
  uint64_t random;
  Reference present, final;
  World world; /* the final classes */
  Buffer retyping;
  bool is_final, has_changed, has_other_policy, has_failed;
  bool goes_by_time[QUERIES];
  Player *players[ENGINES];
  Buffer transcripts[ENGINES], log;
  Tally *tally;
} Trial;

static void expect_same(Trial *trial, unsigned other) {
  const char *expected = buffer_string(&trial->transcripts[other]);
  const char *actual = buffer_string(&trial->transcripts[GUARDED]);
  if (strcmp(expected, actual) != 0 && !trial->has_failed)
    (void)fprintf(stderr, "%s> the agent:\n%s> %s:\n%s", buffer_string(&trial->log), actual,
                  other == COPY ? "the copy" : "after restarts", expected);
  trial->has_failed |= strcmp(expected, actual) != 0;
}

static void clear_transcripts(Trial *trial) {
  for (size_t i = 0; i < ENGINES; i++)
    trial->transcripts[i].length = 0;
}

static void install_present(void *trial, WeirEngine *engine) {
  reference_install(&((Trial *)trial)->present, engine);
}

static bool keep_quad(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return true;
}

static Quads all_quads(Player *player) {
  Quads quads = {0};
  store_scan(engine_store(player_engine(player)), &(Quad){.g = TERM_DEFAULT_GRAPH}, keep_quad,
             &quads);
  store_scan(engine_store(player_engine(player)), &(Quad){0}, keep_quad, &quads);
  return quads;
}

static WeirStatus copy_store(void *data, const UpdateTarget *target, WeirError *error) {
  (void)error;
  Trial *trial = data;
  Dict *dict = engine_dict(player_engine(trial->players[COPY]));
  Quads old = all_quads(trial->players[COPY]), whole = all_quads(trial->players[GUARDED]);
  Store *wanted = store_new(NULL);
  VEC_EACH (quad, whole) {
    Quad own = {dict_import(dict, quad->s), dict_import(dict, quad->p), dict_import(dict, quad->o),
                dict_import(dict, quad->g)};
    if (reference_shows(&trial->final, &trial->world, 0, 0, quad) && store_insert(wanted, &own))
      target->insert(target->data, &own);
  }
  VEC_EACH (quad, old)
    if (!store_contains(wanted, quad))
      target->remove(target->data, quad);
  store_free(wanted);
  VEC_FREE(old);
  VEC_FREE(whole);
  return WEIR_OK;
}

static size_t keep_shown(const Trial *trial, const World *world, Term stream, Triple *triples,
                         size_t count) {
  size_t kept = 0;
  for (const Triple *each = triples; each < triples + count; each++)
    if (reference_shows(&trial->final, world, 0, stream, &(Quad){each->s, each->p, each->o, 0}))
      triples[kept++] = *each;
  return kept;
}

/* An event with no triple left still moves the clock, so it goes to a stream that nobody hears. */
static void copy_event(Trial *trial, const Cue *cue) {
  WeirEngine *engine = player_engine(trial->players[COPY]);
  WeirClock *clock = player_clock(trial->players[COPY]);
  WeirBatch *batch = player_read_event(cue);
  const BatchItem *item = batch->items.items;
  Triple *triples = batch->triples.items + item->first,
         *meta = batch->triples.items + item->meta_first;
  dict_import_triples(engine->dict, batch->triples.items, batch->triples.count);
  World world = trial->world;
  for (size_t i = 0; i < item->count; i++)
    world_learn(&world, &words, &(Quad){triples[i].s, triples[i].p, triples[i].o, 0});
  WeirStream *stream = weir_engine_stream(engine, cue->stream);
  weir_stream_feed(stream, clock, batch, 0, 0);
  Term iri = stream->channel->stream;
  Event event = {dict_import(engine->dict, item->name),
                 iri,
                 item->time,
                 triples,
                 keep_shown(trial, &world, iri, triples, item->count),
                 meta,
                 keep_shown(trial, &world, iri, meta, item->meta_count)};
  if (!event.count) {
    stream = weir_engine_stream(engine, PLAY_NAMESPACE "hidden");
    if (!stream->clock)
      weir_stream_feed(stream, clock, batch, 0, 0);
    stream->channel->is_apart = true;
    event.stream = stream->channel->stream;
  }
  event_retain(&event);
  clock_take(clock, &(Input){stream, event, "play", 1, false});
  event_release(engine->dict, &event);
  weir_batch_free(batch);
}

static void step_guarded(Trial *trial, const Cue *cue) {
  player_step(trial->players[GUARDED], cue);
  player_step(trial->players[RESTARTED], cue);
}

static void run_cue(Trial *trial, const Cue *cue) {
  clear_transcripts(trial);
  step_guarded(trial, cue);
  if (cue->kind >= CUE_REGISTER && cue->kind <= CUE_UNREGISTER) {
    Cue twin = *cue;
    size_t lengths[] = {trial->transcripts[GUARDED].length, trial->transcripts[RESTARTED].length};
    twin.slot += QUERIES;
    step_guarded(trial, &twin);
    trial->transcripts[GUARDED].length = lengths[0];
    trial->transcripts[RESTARTED].length = lengths[1];
  }
  if (cue->kind == CUE_UPDATE)
    engine_change(player_engine(trial->players[COPY]), copy_store, trial, &(WeirError){0});
  else if (cue->kind == CUE_EVENT)
    copy_event(trial, cue);
  else
    player_step(trial->players[COPY], cue);
  expect_same(trial, RESTARTED);
  if (trial->is_final && !trial->has_changed)
    expect_same(trial, COPY);
}

static void compare_results(Trial *trial) {
  for (unsigned slot = 0; slot < QUERIES; slot++) {
    clear_transcripts(trial);
    for (size_t i = 0; i < ENGINES; i++)
      player_transcribe_rows(trial->players[i], slot, &trial->transcripts[i]);
    expect_same(trial, RESTARTED);
    if (!trial->is_final || (trial->has_changed && !trial->goes_by_time[slot]))
      continue;
    expect_same(trial, COPY);
    Buffer twin = {0};
    player_transcribe_rows(trial->players[GUARDED], slot + QUERIES, &twin);
    trial->tally->compared++;
    trial->tally->with_rows += trial->transcripts[GUARDED].length > 1;
    trial->tally->restricted +=
        strcmp(buffer_string(&twin), buffer_string(&trial->transcripts[GUARDED])) != 0;
    buffer_free(&twin);
  }
}

static void run_line(Trial *trial, const char *line) {
  Cue cue = cue_read(line);
  bool is_query = !strstr(line, "INSERT") && !strstr(line, "DELETE") && !strstr(line, "VIEW");
  if (cue.kind == CUE_RESTART || cue.slot >= QUERIES ||
      ((cue.kind == CUE_REGISTER || cue.kind == CUE_AGAIN) && !is_query))
    return;
  if (cue.kind == CUE_REGISTER)
    trial->goes_by_time[cue.slot] =
        !strstr(line, "NOW]") && !strstr(line, "EVENTS") && !strstr(line, "TRIPLES");
  Buffer longer = {0};
  if (cue.kind == CUE_EVENT && random_below(&trial->random, 4) == 0) {
    buffer_printf(&longer, "%s :%s a ", line, words.nodes[random_below(&trial->random, NODES)]);
    buffer_printf(&longer, ":%c .", "CD"[random_below(&trial->random, 2)]);
    cue = cue_read(line = buffer_string(&longer));
  }
  buffer_printf(&trial->log, "%s\n", line);
  run_cue(trial, &cue);
  compare_results(trial);
  buffer_free(&longer);
  if (random_below(&trial->random, 5) == 0) {
    buffer_add_string(&trial->log, "restart\n");
    player_step(trial->players[RESTARTED], &(Cue){.kind = CUE_RESTART});
  }
}

/* The classes lie in a graph that the play's own updates leave alone. */
static void choose_classes(Trial *trial, World *world, Buffer *update) {
  buffer_add_string(update, "update CLEAR GRAPH :classes ; INSERT DATA { GRAPH :classes { ");
  for (size_t node = 0; node < NODES; node++) {
    world->classes[node] = random_below(&trial->random, 2) ? random_below(&trial->random, 4) : 0;
    for (size_t class = 0; class < CLASSES; class ++)
      if (world->classes[node] >> class & 1)
        buffer_printf(update, ":%s a :%c . ", words.nodes[node], "CD"[class]);
  }
  buffer_add_string(update, "} }");
}

static void become_final(Trial *trial) {
  if (trial->has_other_policy) {
    trial->present = trial->final;
    reference_write(&trial->present, &trial->log);
    clear_transcripts(trial);
    install_present(trial, player_engine(trial->players[GUARDED]));
    install_present(trial, player_engine(trial->players[RESTARTED]));
    expect_same(trial, RESTARTED);
  }
  run_line(trial, buffer_string(&trial->retyping));
  trial->is_final = true;
  compare_results(trial);
}

static void start(Trial *trial, const char *setup) {
  Cue cue = cue_read(setup);
  Stage stage = stage_of(&cue);
  stage.retains_events = stage.is_durable = false;
  trial->players[COPY] = player_new(&stage, false, &trial->transcripts[COPY]);
  for (size_t slot = 0; slot < SLOTS; slot++)
    stage.agents[slot] = slot < QUERIES ? "urn:x:n0" : slot % 2 ? "urn:x:n1" : NULL;
  stage.first_unheard = QUERIES;
  stage.prepare = install_present;
  stage.data = trial;
  stage.is_durable = true;
  trial->players[RESTARTED] = player_new(&stage, false, &trial->transcripts[RESTARTED]);
  /* After a change, what a count window holds depends on which events are kept. */
  stage.is_durable = trial->has_changed;
  trial->players[GUARDED] = player_new(&stage, false, &trial->transcripts[GUARDED]);
  buffer_printf(&trial->log, "%s\n", setup);
  reference_write(&trial->present, &trial->log);
}

bool try_streams(uint64_t seed, Tally *tally) {
  Buffer marked = {0}, play = {0}, first_classes = {0};
  author_write(&marked, seed);
  for (size_t i = 0; i < marked.length; i++)
    if (marked.bytes[i] != PART_OPEN && marked.bytes[i] != PART_CLOSE)
      buffer_add_char(&play, marked.bytes[i] == '\n' ? '\0' : marked.bytes[i]);
  Trial trial = {.random = seed << 20, .tally = tally};
  trial.final = reference_make(&words, &trial.random, false);
  trial.present = trial.final;
  trial.has_changed = random_below(&trial.random, 2);
  trial.has_other_policy = trial.has_changed && random_below(&trial.random, 2);
  if (trial.has_other_policy)
    trial.present = reference_make(&words, &trial.random, false);
  choose_classes(&trial, &trial.world, &trial.retyping);
  choose_classes(&trial, &(World){0}, &first_classes);
  const char *setup = buffer_string(&play);
  start(&trial, setup);
  run_line(&trial, buffer_string(&first_classes));
  size_t turn = trial.has_changed ? 8 + random_below(&trial.random, 16) : 0;
  for (size_t at = strlen(setup) + 1, step = 0; at < play.length && !trial.has_failed;
       at += strlen(play.bytes + at) + 1) {
    if (step++ == turn)
      become_final(&trial);
    run_line(&trial, play.bytes + at);
  }
  for (size_t i = 0; i < ENGINES; i++) {
    player_free(trial.players[i]);
    buffer_free(&trial.transcripts[i]);
  }
  buffer_free(&marked);
  buffer_free(&play);
  buffer_free(&first_classes);
  buffer_free(&trial.retyping);
  buffer_free(&trial.log);
  return !trial.has_failed;
}
