/* Statements that the planner makes: partial aggregates, and readers of rows that have travelled.
 *
 * Each starts as a copy of a statement, and keeps its variables' numbers, so that it can share the
 * parts of the algebra that stay as they are. */
#include "base/divisor.h"
#include "placement/query.h"
#include "placement/tuples.h"
#include "sparql/scope.h"

enum { COLUMNS_MAX = 100 };

typedef struct {
  Arena *arena;
  const GlobalQuery *query;
  Statement *statement;
} Builder;

static Builder builder_start(const GlobalQuery *query, const Statement *model, size_t room) {
  Builder self = {query->arena, query, arena_copy(query->arena, model, sizeof *model)};
  self.statement->variables = ARENA_ARRAY(self.arena, Variable, model->variable_count + room + 1);
  for (size_t i = 0; i < model->variable_count; i++)
    self.statement->variables[i] = model->variables[i];
  return self;
}

static Var new_variable(Builder *self, VarKind kind) {
  self->statement->variables[self->statement->variable_count] = (Variable){"", kind};
  return (Var)self->statement->variable_count++;
}

/* `second` may be NULL. */
static Op *new_op(Builder *self, Op model, const Op *first, const Op *second) {
  model.inputs =
      arena_copy(self->arena, (const void *)(const Op *[]){first, second}, 2 * sizeof(Op *));
  model.input_count = second ? 2 : 1;
  return arena_copy(self->arena, &model, sizeof model);
}

static Op *new_triple(Builder *self, Var subject, Term property, Atom object) {
  TriplePattern triple = {atom_variable(subject), atom_constant(property), object};
  Op op = {OP_BGP, .patterns = arena_copy(self->arena, &triple, sizeof triple), .pattern_count = 1};
  return arena_copy(self->arena, &op, sizeof op);
}

static Expr *new_atom(Builder *self, Atom atom) {
  Expr expr = {atom.term ? EXPR_CONSTANT : EXPR_VARIABLE, atom.var, .term = atom.term};
  return arena_copy(self->arena, &expr, sizeof expr);
}

/* `third` may be NULL. */
static Expr *new_call(Builder *self, const char *name, Expr *first, Expr *second, Expr *third) {
  size_t index = 0;
  while (strcmp(builtin_at(NULL, index)->name, name) != 0)
    index++;
  Expr call = {EXPR_CALL, VAR_NONE, .builtin = builtin_at(NULL, index), .arg_count = third ? 3 : 2};
  call.args = arena_copy(self->arena, (void *)(Expr *[]){first, second, third}, 3 * sizeof(Expr *));
  return arena_copy(self->arena, &call, sizeof call);
}

Term column_property(const GlobalQuery *query, size_t index) {
  return dict_iri_string(query->catalogue->dict,
                         arena_printf(query->arena, NS_WEIR "column%zu", index + 1));
}

/* Adds to a pattern of one triple an OPTIONAL for each column that has a variable. */
static Op *with_columns(Builder *self, Op *pattern, const Var *columns, size_t count) {
  Var subject = pattern->patterns->s.var;
  for (size_t i = 0; i < count; i++)
    if (columns[i] != VAR_NONE)
      pattern = new_op(
          self, (Op){.kind = OP_LEFT_JOIN}, pattern,
          new_triple(self, subject, column_property(self->query, i), atom_variable(columns[i])));
  return pattern;
}

static Job *builder_finish(Builder *self) {
  Job *job = NULL;
  job_new(self->arena, self->statement, &job, &(WeirError){0});
  return job;
}

Job *job_over_rows(const GlobalQuery *query, const Job *job, Term stream) {
  const Op *select = job->statement->where;
  Builder self = builder_start(query, job->statement, 2);
  Var row = new_variable(&self, VAR_HIDDEN), number = new_variable(&self, VAR_HIDDEN);
  Op *rows = new_triple(&self, row, dict_iri_string(query->catalogue->dict, NS_WEIR "row"),
                        atom_variable(number));
  Op *block = new_op(&self, (Op){OP_STREAM, .source.stream = atom_constant(stream)},
                     with_columns(&self, rows, select->vars, select->var_count), NULL);
  self.statement->where =
      new_op(&self,
             (Op){OP_SELECT, .vars = select->vars, .var_count = select->var_count,
                  .order = arena_copy(self.arena, &(SortKey){number, false}, sizeof(SortKey)),
                  .order_count = 1, .limit = NO_LIMIT},
             block, NULL);
  self.statement->mode = WEIR_MODE_DEFAULT;
  self.statement->dataset = (Dataset){0};
  Job *reader = builder_finish(&self);
  reader->twin = job->twin;
  return reader;
}

/* From a variable of the twin to the query's column of that name, or to a blank node. */
static Atom carried_over(Builder *self, const Job *job, Atom atom, Var *known) {
  const Op *select = job->statement->where;
  if (!atom_is_variable(atom))
    return atom;
  const Variable *variable = &job->twin->statement->variables[atom.var];
  for (size_t i = 0; variable->kind == VAR_NAMED && i < select->var_count; i++)
    if (strcmp(self->statement->variables[select->vars[i]].name, variable->name) == 0)
      return atom_variable(select->vars[i]);
  if (!known[atom.var])
    known[atom.var] = new_variable(self, VAR_TEMPLATE_BLANK);
  return atom_variable(known[atom.var]);
}

Job *job_twin(const GlobalQuery *query, const Job *job) {
  const Statement *twin = job->twin->statement;
  Builder self = builder_start(query, job->statement, twin->variable_count);
  Var *known = ARENA_ARRAY(self.arena, Var, twin->variable_count + 1);
  size_t count = twin->inserts.count;
  QuadPattern *quads = arena_copy(self.arena, twin->inserts.quads, count * sizeof *quads);
  for (QuadPattern *quad = quads; quad < quads + count; quad++) {
    Atom *atoms[] = {&quad->s, &quad->p, &quad->o, &quad->graph};
    for (size_t i = 0; i < COUNT_OF(atoms); i++)
      *atoms[i] = carried_over(&self, job, *atoms[i], known);
  }
  self.statement->kind = STATEMENT_RULE;
  self.statement->name = twin->name;
  self.statement->where = job->statement->where->inputs[0];
  self.statement->inserts = (Template){quads, count, true};
  return builder_finish(&self);
}

typedef struct {
  const Op *block, *group;
  size_t blocks;
} Shape;

static bool count_blocks(const Op *op, void *data) {
  Shape *shape = data;
  if (op->kind == OP_STREAM) {
    shape->block = op;
    shape->blocks++;
  }
  return false;
}

/* Whether its rows for two sets of events are those of the one and those of the other. */
static bool is_additive(const Op *op, const Op *block) {
  if (op->kind == OP_STREAM || op->kind == OP_SELECT || op->kind == OP_GROUP ||
      op->kind == OP_UNION)
    return op == block;
  for (size_t i = 0; i < op->input_count && (!i || op->kind == OP_JOIN); i++)
    if (is_additive(op->inputs[i], block))
      return true;
  return false;
}

static const Op *find_group(const Op *op, const Op *block) {
  if (op->kind == OP_GROUP && is_additive(op->inputs[0], block))
    return op;
  const Op *group = NULL;
  for (size_t i = 0; !group && i < op->input_count; i++)
    group = find_group(op->inputs[i], block);
  return group;
}

static bool has_facts(const Op *op, void *keys) {
  for (size_t i = 0; i < op->fact_count; i++)
    if (varset_has(keys, op->facts[i].var))
      return true;
  return false;
}

static bool can_add_up(const Op *group) {
  for (size_t i = 0; i < group->aggregate_count; i++)
    if (group->aggregates[i].distinct || group->aggregates[i].kind > AGGREGATE_SAMPLE)
      return false;
  VarSet keys = varset_of(group->vars, group->var_count);
  return group->var_count + group->aggregate_count < COLUMNS_MAX &&
         !op_any(group, has_facts, &keys);
}

static bool reads_changing_graph(const GlobalQuery *query, const Job *job) {
  VEC_EACH (graph, job->graphs_read)
    if (!terms_have(&query->own_graphs, *graph))
      return true;
  VEC_EACH (other, query->jobs)
    if (terms_meet(&(*other)->graphs_written, &job->graphs_read))
      return true;
  return false;
}

static bool find_shape(const GlobalQuery *query, const Job *job, Shape *shape) {
  const Statement *statement = job->statement;
  op_any(statement->where, count_blocks, shape);
  if (shape->blocks != 1 || statement->dataset.stream_count || statement->dataset.has_default ||
      shape->block->source.window.kind != WINDOW_RANGE || !shape->block->source.window.step ||
      !block_is_local(query, shape->block) || reads_changing_graph(query, job) ||
      statement->variable_count + 3 * (size_t)COLUMNS_MAX > STATEMENT_VARIABLES_MAX)
    return false;
  const Op *group = shape->group = find_group(statement->where, shape->block);
  /* An empty group is reported if the window has any event, which the parts could not tell. */
  return group && can_add_up(group) && !(op_flags(group) & BUILTIN_VOLATILE) &&
         (op_needs_block(statement->where, shape->block) ||
          pattern_takes_every_tuple(query->catalogue, group->inputs[0]));
}

static Op *replaced(Builder *self, Op *op, const Op *old, Op *new) {
  if (op == old || !op->input_count)
    return op == old ? new : op;
  Op *copy = arena_copy(self->arena, op, sizeof *op);
  copy->inputs = arena_copy(self->arena, (void *)op->inputs, op->input_count * sizeof(Op *));
  for (size_t i = 0; i < op->input_count; i++)
    copy->inputs[i] = replaced(self, op->inputs[i], old, new);
  return copy;
}

/* Its columns are the keys, then each aggregate (of a mean, its sum), then the number of rows. */
static Job *partial_job(const GlobalQuery *query, const Job *job, const Shape *shape, Term stream) {
  const Op *group = shape->group;
  size_t count = group->aggregate_count, width = group->var_count + count + 1;
  Builder self = builder_start(query, job->statement, 2);
  Op *block = arena_copy(self.arena, shape->block, sizeof *block);
  Window *window = &block->source.window;
  window->size = window->step =
      common_divisor(common_divisor(window->size, window->step), window->delay);
  window->delay = 0;
  Aggregate *parts = ARENA_ARRAY(self.arena, Aggregate, count + 1);
  for (size_t i = 0; i < count; i++) {
    parts[i] = group->aggregates[i];
    parts[i].kind = parts[i].kind == AGGREGATE_AVG ? AGGREGATE_SUM : parts[i].kind;
  }
  Var rows = new_variable(&self, VAR_HIDDEN);
  parts[count] = (Aggregate){AGGREGATE_COUNT, .argument = VAR_NONE, .result = rows};
  Op *grouped = new_op(&self, *group, replaced(&self, group->inputs[0], shape->block, block), NULL);
  grouped->aggregates = parts;
  grouped->aggregate_count = count + 1;
  Expr *has_rows = new_call(&self, ">", new_atom(&self, atom_variable(rows)),
                            new_atom(&self, atom_constant(term_inline_integer(0))), NULL);
  QuadPattern *quads = ARENA_ARRAY(self.arena, QuadPattern, width);
  Atom tuple = atom_variable(new_variable(&self, VAR_TEMPLATE_BLANK));
  for (size_t i = 0; i < width; i++) {
    Var column = i < group->var_count ? group->vars[i] : parts[i - group->var_count].result;
    quads[i] = (QuadPattern){tuple, atom_constant(column_property(query, i)), atom_variable(column),
                             ATOM_NONE, atom_constant(stream)};
  }
  Statement *statement = self.statement;
  *statement = (Statement){STATEMENT_RULE,
                           statement->script,
                           arena_printf(self.arena, "%s.partial", statement->name),
                           .variables = statement->variables,
                           .variable_count = statement->variable_count,
                           .where = new_op(&self, (Op){OP_FILTER, .expr = has_rows}, grouped, NULL),
                           .inserts = {quads, width, true}};
  Job *partial = builder_finish(&self);
  partial->is_partial = true;
  return partial;
}

/* The mean of no values is 0. */
static Op *with_mean(Builder *self, Op *op, Var mean, Var sum, Var rows) {
  Expr *zero = new_atom(self, atom_constant(term_inline_integer(0)));
  Expr *count = new_atom(self, atom_variable(rows));
  Expr *quotient = new_call(self, "/", new_atom(self, atom_variable(sum)), count, NULL);
  Expr *value = new_call(self, "IF", new_call(self, "=", count, zero, NULL), zero, quotient);
  return new_op(self, (Op){OP_EXTEND, .var = mean, .expr = value}, op, NULL);
}

static Op *final_group(Builder *self, const Shape *shape, Term stream) {
  const Op *group = shape->group;
  size_t keys = group->var_count, count = group->aggregate_count;
  Var *columns = ARENA_ARRAY(self->arena, Var, keys + count + 1);
  Aggregate *sums = ARENA_ARRAY(self->arena, Aggregate, count + 1);
  for (size_t i = 0; i <= keys + count; i++)
    columns[i] = i < keys ? group->vars[i] : new_variable(self, VAR_HIDDEN);
  for (size_t i = 0; i <= count; i++) {
    AggregateKind kind = i < count ? group->aggregates[i].kind : AGGREGATE_AVG;
    sums[i] =
        (Aggregate){kind <= AGGREGATE_AVG ? AGGREGATE_SUM : kind, .argument = columns[keys + i],
                    .result = kind == AGGREGATE_AVG ? new_variable(self, VAR_HIDDEN)
                                                    : group->aggregates[i].result};
  }
  Op *tuple =
      new_triple(self, new_variable(self, VAR_HIDDEN), column_property(self->query, keys + count),
                 atom_variable(columns[keys + count]));
  Op *event = new_op(self, (Op){OP_GRAPH, .name = atom_variable(new_variable(self, VAR_HIDDEN))},
                     with_columns(self, tuple, columns, keys + count), NULL);
  Op *block = new_op(self, *shape->block, event, NULL);
  block->source.stream = atom_constant(stream);
  Op *op = new_op(self, *group, block, NULL);
  op->aggregates = sums;
  op->aggregate_count = count + 1;
  for (size_t i = 0; i < count; i++)
    if (group->aggregates[i].kind == AGGREGATE_AVG)
      op = with_mean(self, op, group->aggregates[i].result, sums[i].result, sums[count].result);
  return op;
}

Job *job_split_aggregate(GlobalQuery *query, Job *job) {
  Shape shape = {0};
  if (!find_shape(query, job, &shape))
    return NULL;
  const char *iri =
      arena_printf(query->arena, NS_WEIR "flow:partial/%zu/partials", query->jobs.count);
  Term stream = dict_iri_string(query->catalogue->dict, iri);
  Job *partial = partial_job(query, job, &shape, stream), *twin = job->twin;
  Builder self = builder_start(query, job->statement, 3 * (size_t)COLUMNS_MAX);
  self.statement->where =
      replaced(&self, self.statement->where, shape.group, final_group(&self, &shape, stream));
  *job = *builder_finish(&self);
  job->twin = twin;
  return partial;
}
