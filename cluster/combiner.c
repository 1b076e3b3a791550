#include "cluster/combiner.h"

#include "cluster/keys.h"
#include "cluster/rewrite.h"
#include "sparql/aggregate.h"

/* The accumulators follow. */
typedef struct {
  int64_t solutions;
  bool is_touched;
} GroupState;

struct Combiner {
  const WeirStatement *query;
  const Op *group;
  AccumulatorType *types;
  size_t *offsets; /* of the accumulators */
  Table groups;    /* their keys are retained */
  VEC(uint32_t) touched;
  Term *solution;
};

static Network *network_of(const Combiner *self) {
  return self->query->program->engine->network;
}

static void *accumulator_of(const Combiner *self, uint32_t id, size_t index) {
  return (char *)table_payload(&self->groups, id) + self->offsets[index];
}

Combiner *combiner_new(const WeirStatement *query) {
  Combiner *self = MEM_NEW(Combiner);
  self->query = query;
  self->group = query_top_group(query->algebra);
  size_t count = self->group->aggregate_count, size = sizeof(GroupState);
  self->types = mem_zalloc(count + 1, sizeof *self->types);
  self->offsets = mem_zalloc(count + 1, sizeof *self->offsets);
  self->solution = mem_zalloc(query->algebra->variable_count + 1, sizeof(Term));
  for (size_t i = 0; i < count; i++) {
    self->types[i] = (AccumulatorType){&self->group->aggregates[i], network_of(self)->dict, true};
    self->offsets[i] = size;
    size += (accumulator_size(&self->types[i]) + 7) / 8 * 8;
  }
  table_init(&self->groups, self->group->var_count, size);
  /* With no keys there is always one group. */
  if (!self->group->var_count)
    table_insert(&self->groups, self->solution, &(bool){false});
  return self;
}

static void release_group(Combiner *self, uint32_t id) {
  for (size_t i = 0; i < self->group->aggregate_count; i++)
    accumulator_free(&self->types[i], accumulator_of(self, id, i));
  terms_release(network_of(self)->dict, table_key(&self->groups, id), self->group->var_count);
}

void combiner_free(Combiner *combiner) {
  if (!combiner)
    return;
  TABLE_EACH (id, &combiner->groups)
    release_group(combiner, id);
  table_free(&combiner->groups);
  VEC_FREE(combiner->touched);
  mem_free(combiner->types);
  mem_free(combiner->offsets);
  mem_free(combiner->solution);
  mem_free(combiner);
}

size_t combiner_width(const Combiner *combiner) {
  return combiner->group->var_count + 1 + 2 * combiner->group->aggregate_count;
}

/* Runs the bindings and filters from the group up to `op`. */
static bool passes(const Combiner *self, const Op *op) {
  if (op == self->group)
    return true;
  if (!passes(self, op->inputs[0]))
    return false;
  if (op->kind == OP_FILTER)
    return expr_test(op->expr, self->solution, &network_of(self)->expr);
  self->solution[op->var] = expr_evaluate(op->expr, self->solution, &network_of(self)->expr);
  return true;
}

static void emit(const Combiner *self, uint32_t id, int64_t weight, Rows *out) {
  const Op *group = self->group;
  const Statement *algebra = self->query->algebra;
  memset(self->solution, 0, algebra->variable_count * sizeof(Term));
  for (size_t i = 0; i < group->var_count; i++)
    self->solution[group->vars[i]] = table_key(&self->groups, id)[i];
  for (size_t i = 0; i < group->aggregate_count; i++)
    self->solution[group->aggregates[i].result] =
        accumulator_result(&self->types[i], accumulator_of(self, id, i));
  if (!passes(self, algebra->where->inputs[0]))
    return;
  Term *row = rows_add(out, weight);
  for (size_t i = 0; i < out->width; i++)
    row[i] = self->solution[self->query->compiled.vars[i]];
}

/* As if each of the row's solutions were added, as far as the result can tell. */
static void accumulate(const AccumulatorType *type, void *state, Term partial, Term loose,
                       int64_t solutions, int64_t weight) {
  AggregateKind kind = type->aggregate->kind;
  if (loose || aggregate_needs_values(type->aggregate)) {
    accumulator_add(type, state, loose, solutions * weight);
  } else if (kind == AGGREGATE_COUNT) {
    accumulator_add(type, state, TERM_TRUE, term_integer_value(partial) * weight);
  } else {
    accumulator_add(type, state, partial, weight);
    if (kind == AGGREGATE_AVG)
      accumulator_add(type, state, term_inline_integer(0), (solutions - 1) * weight);
  }
}

/* A group's row is retracted into `lost`, unless that is NULL, before its first change. */
static void take(Combiner *self, const Rows *partials, Rows *lost) {
  size_t keys = self->group->var_count;
  ROWS_EACH (row, partials) {
    int64_t solutions = term_integer_value(row[keys]), weight = row_weight(partials, row);
    if (!solutions)
      continue;
    bool is_new = false;
    uint32_t id = table_insert(&self->groups, row, &is_new);
    GroupState *state = table_payload(&self->groups, id);
    if (is_new)
      terms_retain(row, keys);
    if (!state->is_touched && !is_new && lost)
      emit(self, id, -1, lost);
    if (!state->is_touched)
      VEC_PUSH(self->touched, id);
    state->is_touched = true;
    state->solutions += solutions * weight;
    const Term *columns = row + keys + 1;
    for (size_t i = 0; i < self->group->aggregate_count; i++, columns += 2)
      accumulate(&self->types[i], accumulator_of(self, id, i), columns[0], columns[1], solutions,
                 weight);
  }
}

void combiner_change(Combiner *combiner, const Rows *partials, Rows *out) {
  take(combiner, partials, out);
  VEC_EACH (id, combiner->touched) {
    GroupState *state = table_payload(&combiner->groups, *id);
    state->is_touched = false;
    if (state->solutions || !combiner->group->var_count) {
      emit(combiner, *id, 1, out);
    } else {
      release_group(combiner, *id);
      table_remove(&combiner->groups, *id);
    }
  }
  combiner->touched.count = 0;
}

void combiner_whole(const Combiner *combiner, const Rows *partials, Rows *out) {
  Combiner *fresh = combiner_new(combiner->query);
  take(fresh, partials, NULL);
  TABLE_EACH (id, &fresh->groups)
    emit(fresh, id, 1, out);
  combiner_free(fresh);
}
