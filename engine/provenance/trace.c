/* Starting and ending the lineage of a statement. */
#include "base/hash.h"
#include "engine/provenance/lineage.h"
#include "sparql/predicates.h"
#include "sparql/scope.h"

/* Triples and operators that one search may look at. A group of a sliding window is searched at
 * each event, so it gets the least; a stepped one is searched once for all its events. */
enum { SLIDING_GROUP_BUDGET = 512, NESTED_GROUP_BUDGET = 4096, ROW_BUDGET = 65536 };

typedef struct {
  Lineage *lineage;
  WeirStatement *statement;
  const Birth *birth; /* of the next block: births are in the order of the blocks */
  bool starts_in_the_past;
} Tracing;

static const TriplePattern *shown_arm(const WeirStatement *statement, const Op *pattern) {
  if (!pattern || pattern->kind != OP_BGP || !pattern->pattern_count)
    return NULL;
  const TriplePattern *arms = pattern->patterns;
  for (size_t i = 0; i < pattern->pattern_count; i++)
    if (arms[i].s.term || arms[i].s.var != arms[0].s.var)
      return NULL;
  VarSet shown = varset_of(statement->compiled.vars, statement->compiled.order.width);
  return arms[0].p.term && varset_has(&shown, arms[0].s.var) ? arms : NULL;
}

static void trace_block(void *data, const StreamSource *source, const Op *pattern) {
  Tracing *tracing = data;
  Lineage *lineage = tracing->lineage;
  const Birth *birth = tracing->birth++;
  if (!tracing->statement->trace || source->window.kind == WINDOW_NONE)
    return;
  Block block = {tracing->statement->algebra, source, pattern};
  uint64_t signature = hash_combine(hash_combine(shadow_signature(block), birth->signature),
                                    birth->events + hash_mix(birth->past));
  /* Which triples a FROM STREAM counts depends on the whole statement. */
  if (!pattern && source->window.kind == WINDOW_TRIPLES)
    signature = hash_combine(signature, tracing->statement->number);
  bool is_new = false;
  Shadow **shadow =
      table_payload(&lineage->shadow_of, table_insert(&lineage->shadow_of, &signature, &is_new));
  if (is_new) {
    *shadow = shadow_new(lineage->engine, block, lineage->next_number);
    (*shadow)->signature = signature;
    (*shadow)->misses_events =
        tracing->starts_in_the_past ||
        birth->events < network_channel(lineage->engine->network, source->stream.term)->events;
    VEC_PUSH(lineage->shadows, *shadow);
  } else {
    VEC_PUSH((*shadow)->users, block);
  }
  VEC_PUSH(tracing->statement->trace->blocks,
           (TracedBlock){source, *shadow, shown_arm(tracing->statement, pattern)});
}

static bool has_exists(const Op *op) {
  return op->expr && expr_has_exists(op->expr);
}

static bool is_group_or_slice(const Op *op, void *data) {
  (void)data;
  return op->kind == OP_GROUP || select_is_sliced(op);
}

/* Whether something outside its STREAM blocks matches triples. */
static bool reads_store(const Op *op) {
  if (op->kind == OP_STREAM)
    return false;
  bool reads = op->pattern_count || op->kind == OP_PATH || has_exists(op);
  for (size_t i = 0; i < op->input_count; i++)
    reads |= reads_store(op->inputs[i]);
  return reads;
}

/* Whether each of its solutions uses all its parts, and the store's default graph alone. */
static bool is_conjunctive(const Op *op) {
  if (op->kind == OP_STREAM)
    return !op_any_local(op->inputs[0], op_is_stream, NULL);
  bool is_so = !has_exists(op) && (op->kind == OP_BGP || op->kind == OP_JOIN ||
                                   op->kind == OP_FILTER || op->kind == OP_EXTEND);
  for (size_t i = 0; i < op->input_count; i++)
    is_so &= is_conjunctive(op->inputs[i]);
  return is_so;
}

/* The group that each row stands for, if the row shows all its keys. */
static const Op *group_behind(const WeirStatement *statement, const Op *op) {
  while ((op->kind == OP_SELECT || op->kind == OP_EXTEND || op->kind == OP_FILTER) &&
         !has_exists(op))
    op = op->inputs[0];
  if (op->kind != OP_GROUP)
    return NULL;
  VarSet shown = varset_of(statement->compiled.vars, statement->compiled.order.width);
  return varset_is_subset(varset_of(op->vars, op->var_count), shown) ? op : NULL;
}

static Term name_columns(Dict *dict, const WeirStatement *statement) {
  Buffer text = {0};
  for (size_t i = 0; i < statement->compiled.visible; i++)
    buffer_printf(&text, "%s ", statement->algebra->variables[statement->compiled.vars[i]].name);
  const char *bytes = buffer_string(&text);
  Term columns = dict_literal(dict, bytes, text.length, TYPE_STRING);
  buffer_free(&text);
  return columns;
}

static Trace *trace_new(Lineage *lineage, const WeirStatement *statement) {
  const Statement *algebra = statement->algebra;
  Streaming streaming = statement->compiled.streaming;
  Trace *trace = MEM_NEW(Trace);
  const Op *pattern =
      algebra->kind == STATEMENT_SELECT ? algebra->where->inputs[0] : algebra->where;
  trace->group = group_behind(statement, pattern);
  trace->pattern = trace->group ? trace->group->inputs[0] : pattern;
  trace->star_key =
      trace->group && !algebra->dataset.stream_count ? star_group_key(trace->group) : NULL;
  trace->budget = ROW_BUDGET;
  if (streaming.has_window && (!streaming.is_stepped || streaming.is_per_event) &&
      op_any_local(pattern, is_group_or_slice, NULL))
    trace->budget = trace->group ? SLIDING_GROUP_BUDGET : NESTED_GROUP_BUDGET;
  trace->reads_store = reads_store(pattern);
  trace->is_plain = streaming.is_per_event && !streaming.has_window && is_conjunctive(pattern) &&
                    !algebra->dataset.has_default && !algebra->dataset.stream_count;
  trace->joins_only_windows =
      !streaming.is_per_event && !trace->reads_store && is_conjunctive(pattern);
  term_retain(trace->columns = name_columns(lineage->engine->dict, statement));
  table_init(&trace->standing, 2, sizeof(uint64_t));
  lineage_count_traced(lineage, 1);
  return trace;
}

static void note_provenance(void *reads, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Term stream = source->stream.term;
  *(bool *)reads |= stream && strcmp(term_entry(stream)->text, PROVENANCE_STREAM) == 0;
}

void lineage_trace_program(WeirProgram *program, bool starts_in_the_past) {
  WeirEngine *engine = program->engine;
  Tracing tracing = {.starts_in_the_past = starts_in_the_past};
  VEC_EACH (each, program->statements) {
    WeirStatement *statement = tracing.statement = *each;
    tracing.birth = statement->compiled.births.items;
    bool reads_provenance = false;
    statement_each_source(statement->algebra, note_provenance, &reads_provenance);
    /* A search sees all the data, and would credit what an agent's statement never saw. */
    if ((engine->options.lineage || statement->algebra->wants_lineage) && !reads_provenance &&
        !program->viewer)
      statement->trace = trace_new(tracing.lineage = lineage_of(engine), statement);
    statement_each_source(statement->algebra, trace_block, &tracing);
  }
}

static void leave_shadow(Lineage *lineage, const TracedBlock *block) {
  Shadow *shadow = block->shadow;
  size_t kept = 0;
  VEC_EACH (user, shadow->users)
    if (user->source != block->source)
      shadow->users.items[kept++] = *user;
  shadow->users.count = kept;
  if (kept)
    return;
  table_remove(&lineage->shadow_of, table_find(&lineage->shadow_of, &shadow->signature));
  VEC_REMOVE(lineage->shadows, shadow);
  shadow_free(shadow);
}

void lineage_untrace(WeirStatement *statement) {
  Lineage *lineage = statement->program->engine->provenance->lineage;
  Trace *trace = statement->trace;
  VEC_EACH (block, trace->blocks)
    leave_shadow(lineage, block);
  term_release(lineage->engine->dict, trace->columns);
  table_free(&trace->standing);
  VEC_FREE(trace->blocks);
  VEC_FREE(trace->last_entities);
  mem_free(trace);
  statement->trace = NULL;
  lineage_count_traced(lineage, -1);
}
