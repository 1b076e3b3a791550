#include "placement/tuples.h"

#include "sparql/scope.h"

typedef struct {
  const GlobalQuery *query;
  Arena *arena;
  TupleQuery tuples;
  size_t branch, branches;
  Var subject;
  const char *obstacle;
} Reader;

static void refuse(Reader *self, const char *obstacle) {
  self->obstacle = self->obstacle ? self->obstacle : obstacle;
}

static bool is_tuple_class(Atom predicate, Atom object) {
  return predicate.term && term_kind(object.term) == WEIR_IRI &&
         strcmp(term_entry(predicate.term)->text, NS_RDF "type") == 0 &&
         strcmp(term_entry(object.term)->text, NS_WEIR "Tuple") == 0;
}

static void add_column(Reader *self, TupleColumn column) {
  TupleInput *input = &VEC_LAST(self->tuples.inputs);
  VEC_EACH (other, input->columns)
    if (other->var == column.var)
      refuse(self, "binds one variable to two attributes");
  ARENA_PUSH(self->arena, input->columns, column);
}

static void read_triples(Reader *self, const Op *op, bool are_optional) {
  if (op->kind != OP_BGP || !op->pattern_count || (are_optional && op->pattern_count > 1))
    refuse(self, "has a pattern that is not that of a tuple");
  for (const TriplePattern *each = op->patterns; each < op->patterns + op->pattern_count; each++) {
    self->subject = self->subject == VAR_NONE ? each->s.var : self->subject;
    if (each->s.term || each->s.var != self->subject || !each->p.term)
      refuse(self, "has a pattern that is not that of a tuple");
    else if (!each->o.term && each->o.var == self->subject)
      refuse(self, "compares an attribute with its tuple's subject");
    else if (!each->o.term)
      add_column(self, (TupleColumn){each->o.var, each->p.term, are_optional});
    else if (!is_tuple_class(each->p, each->o))
      refuse(self, "has a constant in a pattern; write that as a FILTER");
  }
}

static void add_tests(Reader *self, const Expr *expr, Tests *tests) {
  if (expr->kind != EXPR_CALL || expr->builtin->kind != CALL_AND) {
    ARENA_PUSH(self->arena, *tests, expr);
    return;
  }
  for (size_t i = 0; i < expr->arg_count; i++)
    add_tests(self, expr->args[i], tests);
}

/* Tests and definitions lose their places, so each must see the variables that it reads. */
static void read_expression(Reader *self, const Op *op, Tests *tests) {
  if (expr_has_exists(op->expr))
    refuse(self, "uses EXISTS");
  if (!varset_is_subset(expr_mentions(op->expr), op_bindings(op->inputs[0]).possible))
    refuse(self, "reads a variable that is not bound");
  if (op->kind == OP_FILTER)
    add_tests(self, op->expr, tests);
  else
    ARENA_PUSH(self->arena, self->tuples.definitions, (Definition){op->var, op->expr});
}

static void read_inner(Reader *self, const Op *op) {
  if (op->kind == OP_FILTER || op->kind == OP_EXTEND) {
    read_inner(self, op->inputs[0]);
    read_expression(self, op, &VEC_LAST(self->tuples.inputs).tests);
  } else if (op->kind == OP_GRAPH && !op->name.term) {
    read_inner(self, op->inputs[0]);
    for (size_t i = 0; i < op->fact_count; i++) {
      add_column(self, (TupleColumn){op->facts[i].var, 0, false});
      if (op->facts[i].kind != EVENT_TIME)
        refuse(self, "reads an event's metadata");
    }
  } else if (op->kind == OP_LEFT_JOIN && !op->expr) {
    read_inner(self, op->inputs[0]);
    read_triples(self, op->inputs[1], true);
  } else {
    read_triples(self, op, false);
  }
}

static void read_block(Reader *self, const Op *op) {
  if (!block_is_local(self->query, op))
    refuse(self, "may match across events; put the pattern in GRAPH ?event { }, or give the "
                 "stream's place:attribute");
  ARENA_PUSH(self->arena, self->tuples.inputs,
             (TupleInput){op->source.stream.term, .window = op->source.window});
  self->subject = VAR_NONE;
  read_inner(self, op->inputs[0]);
}

static void read_op(Reader *self, const Op *op, bool is_in_join);

/* A join is written as equalities of columns, so the sides may share no other variable. */
static void read_join(Reader *self, const Op *op) {
  VarSet seen = {0}, others = {0};
  for (size_t i = 0; i < op->input_count; i++) {
    size_t first = self->tuples.inputs.count;
    read_op(self, op->inputs[i], true);
    VarSet own = op_bindings(op->inputs[i]).possible, rest = own;
    for (size_t at = first; at < self->tuples.inputs.count; at++)
      VEC_EACH (column, self->tuples.inputs.items[at].columns)
        if (!column->is_optional)
          varset_remove(&rest, column->var);
    others = varset_union(others, rest);
    if (!varset_is_empty(varset_intersection(varset_intersection(seen, own), others)))
      refuse(self, "joins on something other than an attribute that both tuples must have; "
                   "compare with a FILTER");
    seen = varset_union(seen, own);
  }
}

static void read_op(Reader *self, const Op *op, bool is_in_join) {
  TupleQuery *tuples = &self->tuples;
  if (op->kind == OP_STREAM) {
    read_block(self, op);
  } else if (op->kind == OP_FILTER || op->kind == OP_EXTEND) {
    read_op(self, op->inputs[0], is_in_join);
    read_expression(self, op, tuples->group ? &tuples->group_tests : &tuples->tests);
  } else if (op->kind == OP_JOIN) {
    read_join(self, op);
  } else if (op->kind == OP_UNION && !is_in_join && !self->branches) {
    self->branches = op->input_count;
    read_op(self, op->inputs[self->branch], false);
  } else if (op->kind == OP_GROUP && !is_in_join) {
    read_op(self, op->inputs[0], false);
    if (tuples->group || self->branches)
      refuse(self, "aggregates more than a window or a join");
    tuples->group = op;
  } else if (op->kind == OP_SELECT && !op->distinct && !op->order_count && !op->skip &&
             op->limit == NO_LIMIT) {
    read_op(self, op->inputs[0], is_in_join);
  } else {
    refuse(self, "has more than filters, maps, joins, a union and an aggregate");
  }
}

static void read_outputs(Reader *self, const Job *job) {
  const Statement *statement = job->statement;
  for (size_t i = 0; statement->kind == STATEMENT_SELECT && i < statement->where->var_count; i++) {
    Var var = statement->where->vars[i];
    ARENA_PUSH(self->arena, self->tuples.outputs,
               (TupleOutput){column_property(self->query, i), statement->variables[var].name,
                             atom_variable(var)});
  }
  for (size_t i = 0; i < statement->inserts.count; i++) {
    const QuadPattern *quad = &statement->inserts.quads[i];
    if (quad->s.term || statement->variables[quad->s.var].kind != VAR_TEMPLATE_BLANK ||
        quad->s.var != statement->inserts.quads->s.var || !quad->p.term || job->emits.count > 1 ||
        atom_is_present(quad->graph))
      refuse(self, "emits more than one tuple with a blank subject");
    else if (!is_tuple_class(quad->p, quad->o))
      ARENA_PUSH(self->arena, self->tuples.outputs,
                 (TupleOutput){quad->p.term, local_name(quad->p.term), quad->o});
  }
  if (statement->kind != STATEMENT_ASK && !self->tuples.outputs.count)
    refuse(self, "gives no attribute");
}

const char *tuples_of(const GlobalQuery *query, const Job *job, TupleQueries *out) {
  const Statement *statement = job->statement;
  if (job->graphs_read.count || job->graphs_written.count || statement->dataset.stream_count)
    return "needs a store";
  if (statement->construct.is_present ||
      (statement->kind == STATEMENT_SELECT && !job_reports_can_travel(job)))
    return "reports more than added rows";
  for (size_t branch = 0, branches = 1; branch < branches; branch++) {
    Reader self = {query, query->arena, {.statement = statement}, .branch = branch};
    read_op(&self, statement->where, false);
    read_outputs(&self, job);
    if (self.obstacle)
      return self.obstacle;
    branches = self.branches;
    ARENA_PUSH(query->arena, *out, self.tuples);
  }
  return NULL;
}

const Expr *tuples_definition(const TupleQuery *tuples, Var var) {
  VEC_EACH (definition, tuples->definitions)
    if (definition->var == var)
      return definition->expr;
  return NULL;
}

const Aggregate *tuples_aggregate(const TupleQuery *tuples, Var var) {
  for (size_t i = 0; tuples->group && i < tuples->group->aggregate_count; i++)
    if (tuples->group->aggregates[i].result == var)
      return &tuples->group->aggregates[i];
  return NULL;
}

static bool asks_only_for(const Op *op, const Terms *attributes) {
  if (op->kind == OP_EXTEND || op->kind == OP_LEFT_JOIN || (op->kind == OP_GRAPH && !op->name.term))
    return asks_only_for(op->inputs[0], attributes);
  VarSet objects = {0};
  for (const TriplePattern *each = op->patterns; each < op->patterns + op->pattern_count; each++) {
    if (each->s.term || each->o.term || each->s.var == each->o.var ||
        varset_has(&objects, each->o.var) || varset_has(&objects, each->s.var) ||
        !terms_have(attributes, each->p.term))
      return false;
    varset_add(&objects, each->o.var);
  }
  return op->pattern_count != 0;
}

bool pattern_takes_every_tuple(const Catalogue *catalogue, const Op *op) {
  while (op->kind == OP_EXTEND)
    op = op->inputs[0];
  const StreamFacts *facts =
      op->kind == OP_STREAM ? catalogue_stream(catalogue, op->source.stream.term) : NULL;
  return facts && asks_only_for(op->inputs[0], &facts->attributes);
}
