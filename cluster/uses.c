#include "cluster/uses.h"

#include "rete/compile.h"
#include "sparql/scope.h"

static bool may_be_same(Term a, Term b) {
  return !a || !b || a == b;
}

bool quad_classes_cover(const QuadClasses *list, QuadClass quads) {
  VEC_EACH (each, *list)
    if (may_be_same(each->predicate, quads.predicate) && may_be_same(each->graph, quads.graph) &&
        may_be_same(each->object, quads.object))
      return true;
  return false;
}

bool quad_classes_overlap(const QuadClasses *a, const QuadClasses *b) {
  VEC_EACH (each, *a)
    if (quad_classes_cover(b, *each))
      return true;
  return false;
}

bool terms_cover(const Terms *list, Term term) {
  VEC_EACH (each, *list)
    if (may_be_same(*each, term))
      return true;
  return false;
}

void terms_add_new(Terms *list, Term term) {
  VEC_EACH (each, *list)
    if (*each == term)
      return;
  VEC_PUSH(*list, term);
}

QuadClass quad_class_of(const Statement *statement, Atom graph, const TriplePattern *pattern) {
  Term unnamed = statement->dataset.has_default ? 0 : TERM_DEFAULT_GRAPH;
  return (QuadClass){atom_is_present(graph) ? graph.term : unnamed, pattern ? pattern->p.term : 0,
                     pattern ? pattern->o.term : 0};
}

void expr_each_exists(const Expr *expr, void (*visit)(void *data, const Op *pattern), void *data) {
  if (expr && expr->kind == EXPR_EXISTS)
    visit(data, expr->pattern);
  for (size_t i = 0; expr && i < expr->arg_count; i++)
    expr_each_exists(expr->args[i], visit, data);
}

void op_required_triples(const Op *op, bool is_in_event, TriplePatterns *out) {
  size_t required = 0;
  if (op->kind == OP_JOIN)
    required = op->input_count;
  else if (op->kind == OP_LEFT_JOIN || op->kind == OP_MINUS || op->kind == OP_FILTER ||
           op->kind == OP_EXTEND || (op->kind == OP_GRAPH && is_in_event))
    required = 1;
  for (size_t i = 0; i < required; i++)
    op_required_triples(op->inputs[i], is_in_event, out);
  for (size_t i = 0; op->kind == OP_BGP && i < op->pattern_count; i++)
    VEC_PUSH(*out, &op->patterns[i]);
}

typedef struct {
  const Statement *statement;
  Uses *uses;
  Atom graph;
  bool is_in_stream;
} Place;

static bool requires_a_triple(const Op *op) {
  TriplePatterns triples = {0};
  op_required_triples(op, false, &triples);
  bool requires = triples.count != 0;
  VEC_FREE(triples);
  return requires;
}

static void walk(void *data, const Op *op) {
  Place place = *(const Place *)data;
  Uses *uses = place.uses;
  place.is_in_stream |= op->kind == OP_STREAM;
  if (!place.is_in_stream) {
    if (op->kind == OP_GRAPH) {
      place.graph = op->name;
      uses->sees_events |= atom_is_variable(op->name);
    }
    /* Whether a graph exists, and which nodes a path of no steps joins, depends on every quad. */
    if (op->kind == OP_PATH || (op->kind == OP_GRAPH && !requires_a_triple(op->inputs[0])))
      VEC_PUSH(uses->reads, quad_class_of(place.statement, place.graph, NULL));
    for (size_t i = 0; op->kind == OP_BGP && i < op->pattern_count; i++)
      VEC_PUSH(uses->reads, quad_class_of(place.statement, place.graph, &op->patterns[i]));
  }
  for (size_t i = 0; i < op->input_count; i++)
    walk(&place, op->inputs[i]);
  expr_each_exists(op->expr, walk, &place);
}

static void add_source(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Uses *uses = data;
  terms_add_new(&uses->streams, source->stream.term);
  uses->has_sliding_window |= source->window.kind == WINDOW_RANGE && !source->window.step;
}

static void add_template(Uses *uses, const Template *template) {
  for (size_t i = 0; i < template->count; i++) {
    const QuadPattern *quad = &template->quads[i];
    Term graph = atom_is_present(quad->graph) ? quad->graph.term : TERM_DEFAULT_GRAPH;
    if (atom_is_present(quad->stream))
      terms_add_new(&uses->emits, quad->stream.term);
    else
      VEC_PUSH(uses->writes, (QuadClass){graph, quad->p.term, quad->o.term});
  }
}

Uses uses_of(const Statement *statement) {
  Uses uses = {.flags = op_flags(statement->where)};
  walk(&(Place){statement, &uses, ATOM_NONE, false}, statement->where);
  statement_each_source(statement, add_source, &uses);
  if (uses.sees_events)
    terms_add_new(&uses.streams, 0);
  VEC_EACH (stream, uses.streams)
    uses.sees_every_stream |= !*stream;
  add_template(&uses, &statement->deletes);
  add_template(&uses, &statement->inserts);
  if (statement->kind == STATEMENT_VIEW)
    add_template(&uses, &statement->construct);
  return uses;
}

void uses_free(Uses *uses) {
  VEC_FREE(uses->reads);
  VEC_FREE(uses->writes);
  VEC_FREE(uses->streams);
  VEC_FREE(uses->emits);
}
