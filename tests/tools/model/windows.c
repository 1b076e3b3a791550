/* What each kind of window holds, from the whole log. */
#include "sparql/scope.h"
#include "tests/tools/model/state.h"

typedef struct {
  Model *model;
  const Standing *standing;
  VEC(const Term *) rows;
} Solver;

static WeirStatus keep_row(void *data, const Term *row) {
  Solver *solver = data;
  size_t width = solver->standing->algebra->variable_count;
  Term *copy = ARENA_ARRAY(&solver->model->arena, Term, width + 1);
  memcpy(copy, row, width * sizeof *row);
  VEC_PUSH(solver->rows, copy);
  return solver->rows.count > ROWS_MAX ? WEIR_LIMIT : WEIR_OK;
}

static Result result_of(Solver *solver, WeirStatus status) {
  solver->model->is_beyond |= status != WEIR_OK;
  size_t count = status == WEIR_OK ? solver->rows.count : 0;
  Result result = {ARENA_ARRAY(&solver->model->arena, const Term *, count + 1), count};
  for (size_t i = 0; i < count; i++)
    result.rows[i] = solver->rows.items[i];
  VEC_FREE(solver->rows);
  return result;
}

static const Event *no_events(void *data, const StreamSource *source, size_t *count) {
  (void)data;
  (void)source;
  *count = 0;
  return NULL;
}

static Result matches_in(Model *model, const Standing *standing, const Op *pattern,
                         const Event *event) {
  Solver solver = {.model = model, .standing = standing};
  EvalOptions options = {.store = model->store, .dict = model->dict, .window = no_events};
  return result_of(&solver,
                   eval_in_event(standing->algebra, pattern, event, &options, keep_row, &solver));
}

static bool counts(Model *model, const Standing *standing, const Block *block, const Event *event) {
  return !block->pattern || matches_in(model, standing, block->pattern, event).count;
}

bool block_reads(const Block *block, Term stream) {
  return !block->source.stream.term || block->source.stream.term == stream;
}

bool block_has_time_steps(const Block *block) {
  return block->source.window.kind == WINDOW_RANGE && block->source.window.step;
}

static bool close_covers(const Window *window, WeirTime close, WeirTime instant) {
  return instant >= close - window->delay - window->size && instant < close - window->delay;
}

static bool last_close_holds(const Model *model, const Block *block, size_t stream, size_t at) {
  return at < block->closes[stream].seen && model->log[at].event.stream == model->streams[stream] &&
         close_covers(&block->source.window, block->closes[stream].time, model->log[at].instant);
}

bool block_holds(const Model *model, const Block *block) {
  for (size_t stream = 0; stream < STREAMS; stream++)
    for (size_t at = block->birth; at < model->world.logged; at++)
      if (last_close_holds(model, block, stream, at))
        return true;
  return false;
}

bool block_will_hold(const Model *model, const Block *block, WeirTime time) {
  const Window *window = &block->source.window;
  for (size_t at = block->birth; block_has_time_steps(block) && at < model->world.logged; at++) {
    WeirTime instant = model->log[at].instant;
    if (!block_reads(block, model->log[at].event.stream))
      continue;
    for (WeirTime close = time; close - window->delay - window->size <= instant;
         close += WEIR_SECOND)
      if (close % window->step == 0 && close_covers(window, close, instant))
        return true;
  }
  return false;
}

/* Whether the window holds the event, before any counting. */
static bool admits(Model *model, const Standing *standing, const Block *block, size_t stream,
                   size_t at) {
  const Window *window = &block->source.window;
  const Event *event = &model->log[at].event;
  /* At a close, a statement's sliding windows have moved too. */
  WeirTime now = standing->is_stepped && !model->is_ending && model->is_from_close
                     ? model->now
                     : model->world.expired;
  switch (window->kind) {
  case WINDOW_NONE:
    return event == model->present;
  case WINDOW_RANGE:
    if (window->step)
      return last_close_holds(model, block, stream, at);
    return now == WEIR_NO_TIME || event->time > now - window->size;
  case WINDOW_FIXED:
    return event->time >= window->from && event->time < window->to;
  case WINDOW_NOW:
  case WINDOW_EVENTS:
    return counts(model, standing, block, event);
  default:
    return true;
  }
}

/* An event for each triple that matches the block's one pattern. */
static void add_triples(Model *model, const Standing *standing, const Block *block, Event event,
                        Events *out) {
  const Triple *end = event.triples + event.count;
  for (event.count = 1; event.triples < end; event.triples++)
    if (counts(model, standing, block, &event))
      VEC_PUSH(*out, event);
}

static Events admitted(Model *model, const Standing *standing, const Block *block, size_t stream) {
  Events events = {0};
  for (size_t at = block->birth; at < model->world.logged; at++) {
    const Event *event = &model->log[at].event;
    if (event->stream != model->streams[stream] || !block_reads(block, event->stream) ||
        !admits(model, standing, block, stream, at))
      continue;
    if (block->source.window.kind == WINDOW_TRIPLES)
      add_triples(model, standing, block, *event, &events);
    else
      VEC_PUSH(events, *event);
  }
  return events;
}

bool block_is_triggered(Model *model, const Standing *standing, const Block *block) {
  const Window *window = &block->source.window;
  const Event *event = model->present;
  if (!block_reads(block, event->stream))
    return false;
  if (standing->is_per_event)
    return window->kind == WINDOW_NONE;
  if (window->kind != WINDOW_EVENTS || !window->step || !counts(model, standing, block, event))
    return false;
  size_t stream = 0;
  while (model->streams[stream] != event->stream)
    stream++;
  Events events = admitted(model, standing, block, stream);
  bool closes = events.count % (size_t)window->step == 0;
  VEC_FREE(events);
  return closes;
}

static void add_held(Model *model, const Standing *standing, const Block *block, size_t stream,
                     Events *out) {
  const Window *window = &block->source.window;
  Events events = admitted(model, standing, block, stream);
  size_t end = events.count, size = SIZE_MAX;
  if (window->kind == WINDOW_EVENTS || window->kind == WINDOW_TRIPLES) {
    size = (size_t)window->size;
    end -= window->step ? end % (size_t)window->step : 0;
  } else if (window->kind == WINDOW_NOW) {
    const Event *next = model->arriving;
    size = !next || next->stream != model->streams[stream] || !counts(model, standing, block, next);
  }
  for (size_t at = end > size ? end - size : 0; at < end; at++)
    VEC_PUSH(*out, events.items[at]);
  VEC_FREE(events);
}

static const Event *window_of(void *data, const StreamSource *source, size_t *count) {
  const Solver *solver = data;
  const Block *block = solver->standing->blocks;
  while (block->asked_as != source)
    block++;
  Events events = {0};
  for (size_t stream = 0; stream < STREAMS; stream++)
    add_held(solver->model, solver->standing, block, stream, &events);
  *count = events.count;
  const Event *kept = arena_copy(&solver->model->arena, events.items, *count * sizeof(Event));
  VEC_FREE(events);
  return kept;
}

static bool has_key_of(const Window *window, Result result, const Term *row) {
  for (size_t i = 0; i < result.count; i++) {
    size_t key = 0;
    while (key < window->key_count && result.rows[i][window->keys[key]] == row[window->keys[key]])
      key++;
    if (key == window->key_count)
      return true;
  }
  return false;
}

typedef VEC(Term) Terms;

/* A match stays until n later events have had its key. */
static void add_partitions(Model *model, const Standing *standing, const Block *block,
                           size_t stream, Terms *out) {
  const Window *window = &block->source.window;
  Events events = admitted(model, standing, block, stream);
  Result *results = ARENA_ARRAY(&model->arena, Result, events.count + 1);
  for (size_t at = events.count; at--;) {
    results[at] = matches_in(model, standing, block->pattern, &events.items[at]);
    for (size_t i = 0; i < results[at].count; i++) {
      const Term *row = results[at].rows[i];
      int64_t later = 0;
      for (size_t other = at + 1; other < events.count; other++)
        later += has_key_of(window, results[other], row);
      for (size_t column = 0; later < window->size && column < block->values->var_count; column++) {
        Var var = block->values->vars[column];
        VEC_PUSH(*out, var == block->source.stream.var ? model->streams[stream] : row[var]);
      }
    }
  }
  VEC_FREE(events);
}

Result standing_solve(Model *model, Standing *standing) {
  BLOCKS_EACH(block, standing) {
    if (!block->values)
      continue;
    Terms terms = {0};
    for (size_t stream = 0; stream < STREAMS; stream++)
      add_partitions(model, standing, block, stream, &terms);
    block->values->rows = arena_copy(&model->arena, terms.items, terms.count * sizeof(Term));
    block->values->row_count = terms.count / block->values->var_count;
    VEC_FREE(terms);
  }
  Solver solver = {.model = model, .standing = standing};
  EvalOptions options = {.store = model->store,
                         .dict = model->dict,
                         .window = window_of,
                         .tick_event = model->stage.retains_events ? NULL : model->present,
                         .data = &solver};
  WeirError error;
  return result_of(&solver, eval_solutions(standing->algebra, &options, keep_row, &solver, &error));
}

static Block *add_block(Model *model, Standing *standing, const StreamSource *source,
                        const Op *pattern) {
  model->is_beyond |= standing->block_count == BLOCKS_MAX;
  Block *block = &standing->blocks[model->is_beyond ? 0 : standing->block_count++];
  *block = (Block){*source, source, pattern, .birth = model->world.logged};
  standing->is_per_event |= source->window.kind == WINDOW_NONE;
  standing->has_window |= source->window.kind != WINDOW_NONE;
  standing->is_stepped |= source->window.step != 0;
  return block;
}

typedef struct {
  VEC(Op *) found;
} Finder;

static bool find_stream(const Op *op, void *finder) {
  if (op->kind == OP_STREAM)
    VEC_PUSH(((Finder *)finder)->found, (Op *)op);
  return false;
}

static bool find_bgp(const Op *op, void *finder) {
  if (op->kind == OP_BGP && op->pattern_count)
    VEC_PUSH(((Finder *)finder)->found, (Op *)op);
  return false;
}

static Op *new_op(Model *model, OpKind kind, size_t input_count) {
  Op *op = ARENA_NEW(&model->arena, Op);
  *op = (Op){.kind = kind, .input_count = input_count, .limit = NO_LIMIT};
  op->inputs = ARENA_ARRAY(&model->arena, Op *, input_count + 1);
  return op;
}

/* Each triple pattern gets a block of its own, in place of the one around them. */
static void split_by_pattern(Model *model, Standing *standing, Op *stream) {
  Finder finder = {0};
  op_any(stream->inputs[0], find_bgp, &finder);
  VEC_EACH (bgp, finder.found) {
    Op *join = new_op(model, OP_JOIN, (*bgp)->pattern_count + 1);
    join->inputs[(*bgp)->pattern_count] = new_op(model, OP_BGP, 0);
    for (size_t i = 0; i < (*bgp)->pattern_count; i++) {
      Op *own = join->inputs[i] = new_op(model, OP_STREAM, 1);
      own->inputs[0] = new_op(model, OP_BGP, 0);
      own->inputs[0]->patterns = &(*bgp)->patterns[i];
      own->inputs[0]->pattern_count = 1;
      own->source = stream->source;
      add_block(model, standing, &own->source, own->inputs[0]);
      own->source.window.kind = WINDOW_ALL;
    }
    **bgp = *join;
  }
  Op *around = new_op(model, OP_JOIN, 2);
  around->inputs[0] = stream->inputs[0];
  around->inputs[1] = new_op(model, OP_BGP, 0);
  *stream = *around;
  VEC_FREE(finder.found);
}

static void replace_by_values(Model *model, Standing *standing, Op *stream) {
  add_block(model, standing, &stream->source, stream->inputs[0])->values = stream;
  VarSet vars = op_bindings(stream).possible;
  *stream = *new_op(model, OP_VALUES, 0);
  stream->vars = ARENA_ARRAY(&model->arena, Var, varset_count(vars) + 1);
  VARSET_EACH (var, vars)
    stream->vars[stream->var_count++] = var;
}

void standing_prepare(Model *model, Standing *standing) {
  const Statement *algebra = standing->algebra;
  for (size_t i = 0; i < algebra->dataset.stream_count; i++)
    add_block(model, standing, &algebra->dataset.streams[i], NULL);
  Finder finder = {0};
  op_any(algebra->where, find_stream, &finder);
  VEC_EACH (op, finder.found) {
    if ((*op)->source.window.kind == WINDOW_TRIPLES)
      split_by_pattern(model, standing, *op);
    else if ((*op)->source.window.kind == WINDOW_PARTITION)
      replace_by_values(model, standing, *op);
    else
      add_block(model, standing, &(*op)->source, (*op)->inputs[0]);
  }
  VEC_FREE(finder.found);
}
