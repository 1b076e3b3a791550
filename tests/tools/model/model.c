/* The model's transactions and its clock. */
#include "sparql/parser.h"
#include "sparql/update.h"
#include "tests/tools/model/state.h"

static void begin(Model *model, WeirTime time) {
  model->before = model->world;
  model->before.asserted = model_copy_asserted(model);
  model->transcript_before = model->transcript->length;
  model->time = time;
  model->is_from_close = model->mutes_rules = model->has_run_away = false;
  STANDING_EACH(standing, model) {
    standing->has_used_its_round = false;
    standing->open = standing->close = WEIR_NO_TIME;
  }
}

/* Runs the emitted events, and returns false if all was rolled back. */
static bool end(Model *model) {
  for (size_t i = 0; i < model->queue.count && !model->has_run_away && !model->is_beyond; i++) {
    Event event = model->queue.items[i];
    model_event_tick(model, &event);
  }
  model->queue.count = 0;
  model->is_from_close = false;
  store_free(model->has_run_away ? model->world.asserted : model->before.asserted);
  if (!model->has_run_away)
    return true;
  model->world = model->before;
  model->transcript->length = model->transcript_before;
  buffer_add_string(model->transcript, "! rolled back\n");
  model_derive(model);
  return false;
}

/* A change that stands even if rules run away on it. */
static void force(Model *model, WeirTime time, void (*change)(Model *model, size_t argument),
                  size_t argument) {
  for (bool is_again = false;; is_again = true) {
    begin(model, time);
    model->mutes_rules = is_again;
    change(model, argument);
    model_settle(model);
    if (end(model) || model->is_beyond)
      return;
  }
}

static bool feeds(Standing *rule, Term from, Term to) {
  bool reads = false, writes = false;
  BLOCKS_EACH(block, rule)
  reads |= block_reads(block, from);
  for (size_t i = 0; i < rule->algebra->inserts.count; i++)
    writes |= rule->algebra->inserts.quads[i].stream.term == to;
  return reads && writes;
}

/* A bit for each stream that leads to this one. Rules feed only streams later in the list. */
static unsigned upstream_of(Model *model, size_t stream) {
  unsigned upstream = 0;
  for (size_t from = 0; from < stream; from++)
    STANDING_EACH(rule, model)
  if (feeds(rule, model->streams[from], model->streams[stream]))
    upstream |= 1U << from | upstream_of(model, from);
  return upstream;
}

static size_t rank_of(Model *model, size_t stream) {
  return (size_t)__builtin_popcount(upstream_of(model, stream));
}

static bool will_hold(const Model *model, Standing *standing, WeirTime time) {
  BLOCKS_EACH(block, standing)
  if (block_will_hold(model, block, time))
    return true;
  return false;
}

static void close_statement(Model *model, Standing *standing, size_t rank) {
  WeirTime close = model->time, open = WEIR_NEVER;
  size_t own_rank = 0;
  bool holds = false;
  BLOCKS_EACH(block, standing) {
    const Window *window = &block->source.window;
    bool closes = block_has_time_steps(block) && close % window->step == 0;
    for (size_t stream = 0; stream < STREAMS; stream++) {
      if (!block_reads(block, model->streams[stream]))
        continue;
      own_rank = own_rank > rank_of(model, stream) ? own_rank : rank_of(model, stream);
      if (closes && rank_of(model, stream) == rank) {
        block->closes[stream].time = close;
        block->closes[stream].seen = model->world.logged;
      }
    }
    if (closes && close - window->delay - window->size < open)
      open = close - window->delay - window->size;
    holds |= block_holds(model, block);
  }
  if (open == WEIR_NEVER || own_rank != rank || standing->is_per_event ||
      (model->is_ending && !will_hold(model, standing, close)))
    return;
  standing->is_due = holds || standing->was_holding;
  standing->was_holding = holds;
  standing->open = open;
  standing->close = close;
}

static void close_rank(Model *model, size_t rank) {
  model->is_from_close = true;
  STANDING_EACH(standing, model)
  close_statement(model, standing, rank);
}

static void close_all(Model *model, WeirTime close) {
  bool is_close = false;
  STANDING_EACH(standing, model)
  BLOCKS_EACH(block, standing)
  is_close |= block_has_time_steps(block) && close % block->source.window.step == 0;
  for (size_t rank = 0; is_close && rank < STREAMS; rank++) {
    bool is_used = false;
    for (size_t stream = 0; stream < STREAMS; stream++)
      is_used |= rank_of(model, stream) == rank;
    if (is_used)
      force(model, close, close_rank, rank);
  }
}

static void expire(Model *model, size_t unused) {
  (void)unused;
  model->world.expired = model->now;
}

/* Whether any event could be leaving a sliding window now. */
static bool is_expiry(Model *model) {
  STANDING_EACH(standing, model)
  BLOCKS_EACH(block, standing)
  for (size_t at = block->birth; at < model->world.logged; at++)
    if (model->log[at].event.time == model->now - block->source.window.size)
      return true;
  return false;
}

static void move_to(Model *model, WeirTime time, bool is_for_event) {
  while (model->now < time && !model->is_beyond) {
    bool is_first = model->now == WEIR_NO_TIME;
    model->now = is_first ? time : model->now + WEIR_SECOND;
    close_all(model, model->now - model->stage.clock.grace);
    if (model->now == time && is_for_event)
      return;
    if (is_first || is_expiry(model))
      force(model, model->now, expire, 0);
    model->world.expired = model->now;
  }
}

static void run_input(Model *model, const Event *event, bool moves_clock) {
  if (moves_clock)
    move_to(model, event->time, true);
  if (event->time < model->now - model->stage.clock.grace)
    buffer_add_string(model->transcript, "! late\n");
  begin(model, event->time > model->now ? event->time : model->now);
  model_event_tick(model, event);
  if (!end(model))
    force(model, model->now, expire, 0);
}

static void release(Model *model, WeirTime until) {
  while (model->held.count && model->held.items[0].time <= until) {
    Event event = model->held.items[0];
    memmove(model->held.items, model->held.items + 1, --model->held.count * sizeof(Event));
    run_input(model, &event, true);
  }
}

static void hold(Model *model, Event event) {
  VEC_PUSH(model->held, event);
  size_t at = model->held.count - 1;
  for (; at && model->held.items[at - 1].time > event.time; at--)
    model->held.items[at] = model->held.items[at - 1];
  model->held.items[at] = event;
}

static void take(Model *model, Event event) {
  const WeirClockOptions *clock = &model->stage.clock;
  if (!clock->live && event.time > model->latest)
    model->latest = event.time;
  if (event.time == WEIR_NO_TIME)
    event.time = clock->live || model->now > model->latest ? model->now : model->latest;
  if (event.time == WEIR_NO_TIME || (clock->live && model->now == WEIR_NO_TIME)) {
    model->is_beyond = true;
  } else if (!clock->lateness || (clock->live && event.time <= model->now)) {
    run_input(model, &event, !clock->live);
  } else {
    hold(model, event);
    if (!clock->live && model->latest != WEIR_NO_TIME)
      release(model, model->latest - clock->lateness);
  }
}

static void finish(Model *model) {
  release(model, WEIR_NEVER);
  model->is_ending = true;
  for (bool goes_on = model->now != WEIR_NO_TIME; goes_on && !model->is_beyond;) {
    WeirTime close = model->now + WEIR_SECOND - model->stage.clock.grace;
    goes_on = false;
    STANDING_EACH(standing, model)
    goes_on |= will_hold(model, standing, close);
    model->now += WEIR_SECOND;
    if (goes_on)
      close_all(model, close);
  }
}

static Script *parse(Model *model, const Cue *cue, const char *before, const char *after) {
  Buffer text = {0};
  buffer_add_string(&text, before);
  WeirSource source = source_of(cue, &text);
  buffer_add_string(&text, after);
  source.text = text.bytes;
  source.length = text.length;
  Script *script = NULL;
  WeirError error;
  model->is_beyond |=
      script_parse(&source, &(ParseOptions){.dict = model->dict}, &script, &error) != WEIR_OK;
  if (script)
    VEC_PUSH(model->scripts, script);
  buffer_free(&text);
  return script;
}

static void take_event(Model *model, const Cue *cue) {
  const Script *script = parse(model, cue, PLAY_PREFIX "INSERT DATA {", "}");
  if (!script)
    return;
  const Template *data = &script->statements.items[0]->inserts;
  Triple *triples = ARENA_ARRAY(&model->arena, Triple, data->count + 1);
  size_t count = 0;
  for (size_t i = 0; i < data->count; i++) {
    Triple triple = {data->quads[i].s.term, data->quads[i].p.term, data->quads[i].o.term};
    size_t at = 0;
    while (at < count && memcmp(&triples[at], &triple, sizeof triple) != 0)
      at++;
    triples[at] = triple;
    count += at == count;
  }
  Term name = dict_iri_string(model->dict, cue->name);
  Term stream = dict_iri_string(model->dict, cue->stream);
  triples[count] = (Triple){name, dict_iri_string(model->dict, PLAY_NAMESPACE "origin"), stream};
  take(model, (Event){name, stream, cue->time, triples, count, triples + count, 1});
}

static void assert_quad(void *model, const Quad *quad) {
  store_insert(((Model *)model)->world.asserted, quad);
}

static void retract_quad(void *model, const Quad *quad) {
  store_remove(((Model *)model)->world.asserted, quad);
}

static void run_operation(Model *model, const Statement *operation) {
  WeirError error;
  model->is_beyond |=
      update_run(operation, &(EvalOptions){.store = model->store, .dict = model->dict},
                 &(UpdateTarget){assert_quad, retract_quad, NULL, model}, &error) != WEIR_OK;
}

static Standing *find_slot(Model *model, size_t slot) {
  STANDING_EACH(standing, model)
  if (standing->slot == slot)
    return standing;
  return NULL;
}

static void vacate(Model *model, size_t slot) {
  Standing *standing = find_slot(model, slot);
  if (!standing)
    return;
  const Standing *last = &model->world.statements[--model->world.count];
  memmove(standing, standing + 1, (size_t)(last - standing) * sizeof *standing);
}

static WeirMode mode_of(const Standing *standing) {
  if (standing->algebra->mode != WEIR_MODE_DEFAULT)
    return standing->algebra->mode;
  if (standing->is_per_event || standing->is_stepped)
    return standing->is_per_event ? WEIR_PER_EVENT : WEIR_RSTREAM;
  return standing->has_window || standing->algebra->kind == STATEMENT_RULE ? WEIR_ISTREAM
                                                                           : WEIR_CHANGES;
}

static void install(Model *model, const Cue *cue) {
  const Standing *old = find_slot(model, cue->slot);
  if ((cue->kind == CUE_AGAIN) != (old != NULL)) {
    model->is_beyond |= old != NULL;
    return;
  }
  const Script *script = parse(model, cue, old ? old->text : "", "");
  model->is_beyond |= script && !script->statements.count;
  if (model->is_beyond || !script)
    return;
  begin(model, model->now);
  Standing standing = {.algebra = script->statements.items[0],
                       .text = old ? old->text : script->text,
                       .slot = cue->slot};
  standing.open = standing.close = standing.last_time = WEIR_NO_TIME;
  standing_prepare(model, &standing);
  standing.mode = mode_of(&standing);
  standing.is_due = standing.is_stepped && !standing.is_per_event &&
                    standing.algebra->kind != STATEMENT_RULE && standing.mode != WEIR_RSTREAM;
  for (size_t i = 0; old && i < standing.block_count; i++) {
    standing.blocks[i].birth = old->blocks[i].birth;
    memcpy(standing.blocks[i].closes, old->blocks[i].closes, sizeof old->blocks[i].closes);
  }
  vacate(model, cue->slot);
  model->world.statements[model->world.count++] = standing;
  for (size_t i = 1; i < script->statements.count; i++)
    run_operation(model, script->statements.items[i]);
  model_settle(model);
  end(model);
}

static void update(Model *model, const Cue *cue) {
  const Script *script = parse(model, cue, "", "");
  if (!script)
    return;
  begin(model, model->now);
  run_operation(model, script->statements.items[0]);
  model_settle(model);
  end(model);
}

static void advance(Model *model, WeirTime time) {
  time -= model->stage.clock.live ? model->stage.clock.lateness : 0;
  release(model, time);
  move_to(model, time, false);
}

bool model_step(Model *model, const Cue *cue) {
  if (cue->kind == CUE_REGISTER || cue->kind == CUE_AGAIN)
    install(model, cue);
  else if (cue->kind == CUE_UNREGISTER)
    force(model, model->now, vacate, cue->slot);
  else if (cue->kind == CUE_UPDATE)
    update(model, cue);
  else if (cue->kind == CUE_EVENT)
    take_event(model, cue);
  else if (cue->kind == CUE_ADVANCE)
    advance(model, cue->time);
  else if (cue->kind == CUE_FINISH)
    finish(model);
  else if (cue->kind != CUE_SETUP && cue->kind != CUE_RESTART)
    model->is_beyond = true;
  return !model->is_beyond;
}

Model *model_new(const Stage *stage, Buffer *transcript) {
  static const char *const streams[STREAMS] = {PLAY_NAMESPACE "a", PLAY_NAMESPACE "b",
                                               PLAY_NAMESPACE "x", PLAY_NAMESPACE "y"};
  Model *model = MEM_NEW(Model);
  model->stage = *stage;
  model->transcript = transcript;
  model->dict = dict_new();
  model->store = store_new(model->dict);
  model->world.asserted = store_new(model->dict);
  model->now = model->latest = model->world.expired = WEIR_NO_TIME;
  for (size_t i = 0; i < STREAMS; i++)
    model->streams[i] = dict_iri_string(model->dict, streams[i]);
  return model;
}

void model_free(Model *model) {
  VEC_EACH (script, model->scripts)
    script_free(*script);
  VEC_FREE(model->scripts);
  VEC_FREE(model->held);
  VEC_FREE(model->queue);
  store_free(model->store);
  store_free(model->world.asserted);
  dict_free(model->dict);
  arena_free(&model->arena);
  mem_free(model);
}
