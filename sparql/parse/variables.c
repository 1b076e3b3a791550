/* Variables, blank nodes and scope.
 *
 * A name belongs to the innermost subquery that does not project it, so one number means one
 * variable in the whole statement. */
#include <stdio.h>

#include "base/hash.h"
#include "sparql/parse/state.h"

/* What a name or a label stands for. */
typedef struct {
  bool is_known;
  Var var;
  size_t bgp; /* that a label belongs to */
} Known;

_Static_assert(sizeof(Known) <= ENTRY_BYTES, "it must fit in the parser's tables");

static Var add_variable(Parser *parser, const char *name, VarKind kind, unsigned owner) {
  StatementState *now = &parser->now;
  if (now->variables.count == STATEMENT_VARIABLES_MAX)
    parser_refuse(parser, parser->token.start, WEIR_LIMIT,
                  "a statement has more than %d variables, counting blank nodes, aggregates and "
                  "the steps of paths (fixed limit variables)",
                  STATEMENT_VARIABLES_MAX);
  LIST_PUSH(parser, now->variables, (Variable){name, kind});
  LIST_PUSH(parser, now->owners, owner);
  return (Var)now->variables.count - 1;
}

static Var add_unnamed(Parser *parser, const char *stem, VarKind kind) {
  char name[32];
  int length = snprintf(name, sizeof name, "_%s%zu", stem, parser->now.variables.count);
  return add_variable(parser, arena_text(&parser->script->arena, name, (size_t)length), kind, 0);
}

Var parser_hidden(Parser *parser, const char *stem) {
  return add_unnamed(parser, stem, VAR_HIDDEN);
}

const char *parser_name(const Parser *parser, Var var) {
  return parser->now.variables.items[var].name;
}

void parser_enter_scope(Parser *parser, Scope *scope) {
  scope->outer = parser->now.scope;
  scope->id = ++parser->now.scope_count;
  parser->now.scope = scope;
}

static bool is_shared(const Scope *scope, Slice name) {
  VEC_EACH (shared, scope->shared)
    if (slice_equals(*shared, name))
      return true;
  return scope->shares_all;
}

Var parse_variable(Parser *parser) {
  if (parser->token.kind != TOKEN_VARIABLE)
    parser_expected(parser, "a variable");
  Slice name = slice_after(parser_spelling(parser, parser->token), 1);
  const Scope *scope = parser->now.scope;
  while (is_shared(scope, name))
    scope = scope->outer;
  Known *known = parser_entry(&parser->variables, name, scope->id);
  if (!known->is_known)
    *known = (Known){true, .var = add_variable(
                               parser, arena_text(&parser->script->arena, name.text, name.length),
                               VAR_NAMED, scope->id)};
  parser_advance(parser);
  return known->var;
}

static Atom data_blank(Parser *parser, Slice label, size_t offset) {
  uint64_t scope = parser->options->scope;
  if (!label.length)
    return atom_constant(parser_keep(
        parser, dict_fresh_blank(parser->dict, hash_combine(scope, 1), ++parser->anonymous_count)));
  const Statement **user = parser_entry(&parser->data_labels, label, 0);
  if (*user && *user != parser->now.statement && parser->options->grammar == GRAMMAR_UPDATE)
    PARSER_FAIL(parser, offset, "the blank node %.*s is used by an earlier operation",
                slice_shown(label), label.text);
  *user = parser->now.statement;
  uint64_t hash = hash_bytes(label.text, label.length, 0);
  return atom_constant(parser_keep(
      parser, dict_fresh_blank(parser->dict, hash_combine(scope, hash), hash_mix(hash))));
}

Atom parser_blank(Parser *parser, Slice label, size_t offset) {
  TriplesUse use = parser->now.use;
  if (use == TRIPLES_INSERT_DATA)
    return data_blank(parser, label, offset);
  if (use != TRIPLES_PATTERN && use != TRIPLES_TEMPLATE)
    PARSER_FAIL(parser, offset,
                "a blank node cannot be deleted by name; match it with a variable in WHERE");
  VarKind kind = use == TRIPLES_PATTERN ? VAR_HIDDEN : VAR_TEMPLATE_BLANK;
  if (!label.length)
    return atom_variable(add_unnamed(parser, "b", kind));
  Known *known = parser_entry(&parser->labels, label, kind);
  if (!known->is_known)
    *known = (Known){true, add_unnamed(parser, "b", kind), parser->now.bgp};
  if (use == TRIPLES_PATTERN && known->bgp != parser->now.bgp)
    PARSER_FAIL(parser, offset,
                "the blank node %.*s is used in two basic graph patterns; use a variable",
                slice_shown(label), label.text);
  size_t end = offset + label.length;
  if (use == TRIPLES_PATTERN && parser->now.graph_depth)
    parser_depart(parser, (Departure){DEPARTURE_LABEL, .start = end, .end = end});
  return atom_variable(known->var);
}

static void add_in_scope(const Op *op, VarSet *set) {
  for (size_t i = 0; i < op->pattern_count; i++) {
    varset_add_atom(set, op->patterns[i].s);
    varset_add_atom(set, op->patterns[i].p);
    varset_add_atom(set, op->patterns[i].o);
  }
  Atom atoms[] = {op->subject, op->object, op->name, op->source.stream, atom_variable(op->var)};
  for (size_t i = 0; i < COUNT_OF(atoms); i++)
    varset_add_atom(set, atoms[i]);
  for (size_t i = 0; i < op->var_count; i++)
    varset_add(set, op->vars[i]);
  for (size_t i = 0; i < op->aggregate_count; i++)
    varset_add(set, op->aggregates[i].result);
  if (op->kind == OP_SELECT || op->kind == OP_GROUP)
    return;
  for (size_t i = 0; i < (op->kind == OP_MINUS ? 1 : op->input_count); i++)
    add_in_scope(op->inputs[i], set);
}

VarSet parser_in_scope(const Op *op) {
  VarSet set = {0};
  add_in_scope(op, &set);
  return set;
}

typedef struct {
  Parser *parser;
  VarSet set;
  Var fresh[STATEMENT_VARIABLES_MAX]; /* 0 until it is needed */
} Renaming;

static void rename_var(Renaming *renaming, Var *var) {
  if (*var == VAR_NONE || !varset_has(&renaming->set, *var))
    return;
  if (!renaming->fresh[*var])
    renaming->fresh[*var] =
        add_variable(renaming->parser, parser_name(renaming->parser, *var), VAR_NAMED, 0);
  *var = renaming->fresh[*var];
}

static void rename_op(Renaming *renaming, Op *op);

static void rename_expr(Renaming *renaming, Expr *expr) {
  rename_var(renaming, &expr->var);
  for (size_t i = 0; i < expr->arg_count; i++)
    rename_expr(renaming, expr->args[i]);
  if (expr->pattern)
    rename_op(renaming, expr->pattern);
}

static void rename_op(Renaming *renaming, Op *op) {
  for (size_t i = 0; i < op->input_count; i++)
    rename_op(renaming, op->inputs[i]);
  if (op->expr)
    rename_expr(renaming, op->expr);
  for (size_t i = 0; i < op->pattern_count; i++) {
    rename_var(renaming, &op->patterns[i].s.var);
    rename_var(renaming, &op->patterns[i].p.var);
    rename_var(renaming, &op->patterns[i].o.var);
  }
  Var *vars[] = {&op->subject.var, &op->object.var, &op->name.var, &op->source.stream.var,
                 &op->var};
  for (size_t i = 0; i < COUNT_OF(vars); i++)
    rename_var(renaming, vars[i]);
  for (size_t i = 0; i < op->var_count; i++)
    rename_var(renaming, &op->vars[i]);
  for (size_t i = 0; i < op->source.window.key_count; i++)
    rename_var(renaming, (Var *)&op->source.window.keys[i]);
  for (size_t i = 0; i < op->aggregate_count; i++)
    rename_var(renaming, &op->aggregates[i].argument);
  for (size_t i = 0; i < op->order_count; i++)
    rename_var(renaming, &op->order[i].var);
}

void parser_rename(Parser *parser, Op *op, VarSet set) {
  if (!varset_is_empty(set))
    rename_op(&(Renaming){.parser = parser, .set = set}, op);
}
