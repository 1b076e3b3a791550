#include "rete/plan/borrow.h"

#include <string.h>

#include "base/hash.h"
#include "sparql/builtin.h"

typedef struct {
  Node *node;
  const Planner *planner;
  Vars vars; /* in order of first use */
} Notary;

static void note_op(Notary *self, const Op *op);

static void note_var(Notary *self, Var var) {
  size_t number = 0;
  while (number < self->vars.count && self->vars.items[number] != var)
    number++;
  if (var != VAR_NONE && number == self->vars.count)
    VEC_PUSH(self->vars, var);
  bool is_named = var < self->planner->statement->variable_count &&
                  self->planner->statement->variables[var].kind == VAR_NAMED;
  node_note(self->node, var == VAR_NONE ? UINT64_MAX : number * 2 + is_named);
}

static void note_atom(Notary *self, Atom atom) {
  note_var(self, node_keep_term(self->node, atom.term) ? VAR_NONE : atom.var);
}

static void note_terms(Notary *self, const Term *terms, size_t count) {
  node_note(self->node, count);
  for (size_t i = 0; i < count; i++)
    node_keep_term(self->node, terms[i]);
}

static void note_path(Notary *self, const Path *path) {
  node_note(self->node, path ? path->kind : UINT64_MAX);
  if (!path)
    return;
  note_terms(self, path->iris, path->kind == PATH_LINK ? 1 : path->iri_count);
  note_path(self, path->left);
  note_path(self, path->right);
}

static void note_expr(Notary *self, const Expr *expr) {
  node_note(self->node, (uint64_t)expr->arg_count << 8 | expr->kind);
  note_atom(self, (Atom){expr->term, expr->kind == EXPR_VARIABLE ? expr->var : VAR_NONE});
  if (expr->kind == EXPR_EXISTS)
    note_op(self, expr->pattern);
  if (expr->kind != EXPR_CALL)
    return;
  node_note(self->node, hash_bytes(expr->builtin->name, strlen(expr->builtin->name), 0));
  if (expr->builtin->flags & BUILTIN_RANDOM)
    node_note(self->node, self->planner->salt);
  for (size_t i = 0; i < expr->arg_count; i++)
    note_expr(self, expr->args[i]);
}

static void note_lists(Notary *self, const Op *op) {
  for (size_t i = 0; i < op->pattern_count; i++) {
    note_atom(self, op->patterns[i].s);
    note_atom(self, op->patterns[i].p);
    note_atom(self, op->patterns[i].o);
  }
  for (size_t i = 0; i < op->var_count; i++)
    note_var(self, op->vars[i]);
  note_terms(self, op->rows, op->row_count * op->var_count);
  for (size_t i = 0; i < op->fact_count; i++) {
    node_note(self->node, op->facts[i].kind);
    node_keep_term(self->node, op->facts[i].property);
    note_var(self, op->facts[i].var);
  }
  for (size_t i = 0; i < op->aggregate_count; i++) {
    node_note(self->node, op->aggregates[i].kind * 2U + op->aggregates[i].distinct);
    node_keep_term(self->node, op->aggregates[i].parameter);
    note_var(self, op->aggregates[i].argument);
    note_var(self, op->aggregates[i].result);
  }
  for (size_t i = 0; i < op->order_count; i++) {
    node_note(self->node, op->order[i].descending);
    note_var(self, op->order[i].var);
  }
}

static void note_op(Notary *self, const Op *op) {
  const uint64_t traits[] = {op->kind,      op->input_count, op->pattern_count,   op->var_count,
                             op->row_count, op->fact_count,  op->aggregate_count, op->order_count,
                             op->distinct,  op->skip,        op->limit,           op->expr != NULL};
  for (size_t i = 0; i < COUNT_OF(traits); i++)
    node_note(self->node, traits[i]);
  for (size_t i = 0; i < op->input_count; i++)
    note_op(self, op->inputs[i]);
  note_lists(self, op);
  if (op->expr)
    note_expr(self, op->expr);
  if (op->kind == OP_EXTEND)
    note_var(self, op->var);
  if (op->kind == OP_GRAPH)
    note_atom(self, op->name);
  if (op->kind == OP_PATH) {
    note_atom(self, op->subject);
    note_path(self, op->path);
    note_atom(self, op->object);
  }
  if (op->kind == OP_STREAM || op->kind == OP_SERVICE)
    node_make_private(self->node);
}

Vars node_borrow_pattern(Node *node, const Planner *planner, const Op *pattern) {
  Notary notary = {.node = node, .planner = planner};
  if (!node->script)
    node->script = script_share(planner->statement->script);
  note_op(&notary, pattern);
  return notary.vars;
}
