#include "rete/plan/planner.h"

#include <string.h>

#include "base/error.h"
#include "sparql/builtin.h"

void planner_fail(Planner *planner, size_t offset, WeirStatus status, const char *format, ...) {
  if (planner->status != WEIR_OK)
    return;
  const Script *script = planner->statement->script;
  va_list arguments;
  va_start(arguments, format);
  planner->status = error_vset(planner->error, status, format, arguments);
  va_end(arguments);
  error_locate(planner->error, script->file, script->text, script->length, offset);
}

Var planner_new_var(Planner *planner) {
  if (planner->next_var < VARIABLES_MAX)
    return planner->next_var++;
  planner_fail(planner, planner->statement->offset, WEIR_LIMIT,
               "the statement needs more than %d variables to stand, counting those of its "
               "paths and EXISTS patterns (fixed limit variables)",
               VARIABLES_MAX);
  return VARIABLES_MAX - 1;
}

const Block *planner_block(const Planner *planner, const StreamSource *source) {
  VEC_EACH (block, planner->blocks)
    if ((*block)->source == source)
      return *block;
  return &planner->tick_block;
}

const Site *planner_site(Planner *planner, Site site) {
  return arena_copy(&planner->arena, &site, sizeof site);
}

Op *planner_op(Planner *planner, OpKind kind, const Op *first, const Op *second) {
  Op *op = ARENA_NEW(&planner->arena, Op);
  const Op *inputs[] = {first, second};
  op->kind = kind;
  op->offset = first ? first->offset : planner->statement->offset;
  op->inputs = (Op **)arena_copy(&planner->arena, (const void *)inputs, sizeof inputs);
  op->input_count = (first != NULL) + (second != NULL);
  op->limit = NO_LIMIT;
  return op;
}

Op *planner_bgp(Planner *planner, const TriplePattern *patterns, size_t count) {
  Op *op = planner_op(planner, OP_BGP, NULL, NULL);
  op->patterns = arena_copy(&planner->arena, patterns, count * sizeof *patterns);
  op->pattern_count = count;
  return op;
}

const Op *planner_filter(Planner *planner, const Expr *expr, const Op *input) {
  Op *op = planner_op(planner, OP_FILTER, input, NULL);
  op->expr = (Expr *)expr;
  return op;
}

const Expr *planner_call(Planner *planner, const char *name, const Expr *first,
                         const Expr *second) {
  const Expr *args[] = {first, second};
  Expr *call = ARENA_NEW(&planner->arena, Expr);
  call->kind = EXPR_CALL;
  call->builtin = builtin_by_keyword(name, strlen(name));
  call->args = (Expr **)arena_copy(&planner->arena, (const void *)args, sizeof args);
  call->arg_count = second ? 2 : 1;
  return call;
}

const Expr *planner_same_term(Planner *planner, Var var, Term term) {
  const Expr args[] = {{.kind = EXPR_VARIABLE, .var = var}, {.kind = EXPR_CONSTANT, .term = term}};
  const Expr *kept = arena_copy(&planner->arena, args, sizeof args);
  return planner_call(planner, "SAMETERM", &kept[0], &kept[1]);
}

VarSet site_keys(const Site *site) {
  VarSet keys = {0};
  if (site->kind == SITE_GRAPH || site->kind == SITE_EVENT)
    varset_add_atom(&keys, site->graph);
  if (site->block && site->stream != VAR_NONE)
    varset_add(&keys, site->stream);
  return keys;
}

VarSet context_keys(Context context) {
  VarSet keys = site_keys(context.site);
  return context.seed ? varset_union(keys, context.seed->keys) : keys;
}

bool site_is_tick(const Site *site) {
  return site->block && site->block->source->window.kind == WINDOW_NONE;
}
