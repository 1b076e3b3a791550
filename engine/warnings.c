#include "engine/warnings.h"

#include "sparql/scope.h"

static void warn(WeirEngine *engine, const Script *script, size_t offset, const char *message) {
  WeirError warning;
  script_error(script, offset, &warning, WEIR_OK, "%s", message);
  engine_tell(engine, WEIR_NOTICE_WARNING, &warning);
}

static void warn_at(const WeirStatement *statement, size_t offset, const char *message) {
  warn(statement->program->engine, statement->algebra->script, offset, message);
}

static void check_growth(void *statement, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const Window *window = &source->window;
  if (window->kind == WINDOW_ALL || (window->kind == WINDOW_FIXED && window->to == WEIR_NEVER))
    warn_at(
        statement, source->offset,
        "this window grows without bound, as no event ever leaves it. [RANGE] and [EVENTS] keep "
        "memory level");
}

/* The first block with no window that every solution needs, or NULL. Warns if two such blocks are
 * on different streams. */
static const Op *check_needed_events(const WeirStatement *statement, const Op *op) {
  if (op->kind == OP_STREAM)
    return op->source.window.kind == WINDOW_NONE && op->source.stream.term ? op : NULL;
  const Op *first = NULL;
  for (size_t i = 0; i < op->input_count && op->kind != OP_SERVICE; i++) {
    const Op *block = check_needed_events(statement, op->inputs[i]);
    if (op->kind == OP_UNION || !block)
      continue;
    if (first && first->source.stream.term != block->source.stream.term)
      warn_at(statement, block->source.offset,
              "blocks with no window on two streams never match together, because a tick has one "
              "event. Give one of them a window, such as [NOW] or [RANGE 10s]");
    else if (!first && (i == 0 || op->kind == OP_JOIN))
      first = block;
  }
  return first;
}

/* The triple patterns beneath an aggregate that are matched in the set union of a window. */
typedef struct {
  VEC(const TriplePattern *) windowed;
  VarSet stored; /* variables of the other patterns */
} Summed;

static void find_summed(const Op *op, bool in_window, Summed *out) {
  if (op->kind == OP_GROUP || op->kind == OP_SERVICE || (op->kind == OP_GRAPH && in_window))
    return;
  if (op->kind == OP_STREAM) {
    const Window *window = &op->source.window;
    bool holds_one_event = window->kind == WINDOW_NONE || window->kind == WINDOW_NOW ||
                           (window->kind == WINDOW_EVENTS && window->size == 1);
    if (holds_one_event || window->kind == WINDOW_PARTITION)
      return;
    in_window = true;
  }
  for (size_t i = 0; i < op->pattern_count; i++) {
    if (in_window)
      VEC_PUSH(out->windowed, &op->patterns[i]);
    else
      out->stored = varset_union(out->stored, pattern_variables(&op->patterns[i]));
  }
  for (size_t i = 0; i < op->input_count; i++)
    find_summed(op->inputs[i], in_window, out);
}

static bool counts_repeats(const Op *group) {
  for (size_t i = 0; i < group->aggregate_count; i++) {
    AggregateKind kind = group->aggregates[i].kind;
    if (!group->aggregates[i].distinct && kind != AGGREGATE_MIN && kind != AGGREGATE_MAX &&
        kind != AGGREGATE_SAMPLE)
      return true;
  }
  return false;
}

/* Patterns about a subject that nothing else mentions are taken to describe one observation each.
 * A constant, a key of the group or a thing in the store comes again and again. */
static bool check_equal_triples(const Op *op, void *data) {
  const WeirStatement *statement = data;
  if (op->kind != OP_GROUP || !counts_repeats(op))
    return false;
  Summed summed = {0};
  find_summed(op->inputs[0], statement->algebra->dataset.stream_count != 0, &summed);
  VarSet lasting = varset_union(summed.stored, varset_of(op->vars, op->var_count));
  bool has_own_subjects = false;
  VEC_EACH (pattern, summed.windowed)
    has_own_subjects |= !(*pattern)->s.term && !varset_has(&lasting, (*pattern)->s.var);
  if (summed.windowed.count == 1 || (summed.windowed.count && !has_own_subjects))
    warn_at(statement, op->offset,
            "a window is a set of triples, so this aggregate counts equal triples of different "
            "events once. To count each event, put its patterns inside GRAPH ?event { }");
  VEC_FREE(summed.windowed);
  return false;
}

void program_warn(const WeirProgram *program) {
  VEC_EACH (script, program->scripts)
    VEC_EACH (note, (*script)->notes)
      if (note->is_warning)
        warn(program->engine, *script, note->offset, note->message);
  VEC_EACH (statement, program->statements) {
    const Statement *algebra = (*statement)->algebra;
    statement_each_source(algebra, check_growth, *statement);
    check_needed_events(*statement, algebra->where);
    op_any_local(algebra->where, check_equal_triples, *statement);
  }
}
