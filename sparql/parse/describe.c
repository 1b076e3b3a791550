/* DESCRIBE. One that stands becomes the CONSTRUCT of the same triples, so that it is maintained,
 * reported and traced as any other is. */
#include "sparql/parse/state.h"

static Expr *variable_at(Parser *parser, Var var) {
  return make_variable(parser, var, parser->now.statement->offset);
}

static Expr *call(Parser *parser, const char *name, Expr *const *args, size_t count) {
  return make_operator(parser, name, parser->now.statement->offset, args, count);
}

static Op *values_of(Parser *parser, Var var, const Term *terms, size_t count) {
  Op *op = make_op(parser, OP_VALUES, parser->now.statement->offset, NULL, 0);
  op->vars = arena_copy(&parser->script->arena, &var, sizeof var);
  op->var_count = 1;
  op->rows = terms;
  op->row_count = count;
  return op;
}

static Op *distinct(Parser *parser, Op *input, const Var *vars, size_t count) {
  VarList projection = {0};
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(parser, projection, vars[i]);
  Op *op = make_select(parser, input->offset, input, projection);
  op->distinct = true;
  return op;
}

static Op *triple_of(Parser *parser, TriplePattern triple) {
  Join join = {.offset = parser->now.statement->offset};
  join_add_triple(parser, &join, triple);
  return join_finish(parser, &join);
}

/* Binds `root` to each IRI that is named, and to each value of each variable. The pattern is needed
 * only once: a solution is repeated for each variable, under that variable's number. */
static Op *roots_of(Parser *parser, Var root) {
  const Statement *statement = parser->now.statement;
  size_t offset = statement->offset;
  Var turn = parser_hidden(parser, "turn"), unbound = parser_hidden(parser, "unbound");
  VEC(Term) iris = {0}, turns = {0};
  Operands choices = {0};
  for (size_t i = 0; i < statement->described_count; i++) {
    Atom atom = statement->described[i];
    if (atom.term) {
      LIST_PUSH(parser, iris, atom.term);
      continue;
    }
    Term number = term_inline_integer((int64_t)i);
    Expr *compared[] = {variable_at(parser, turn), make_constant(parser, number, offset)};
    Expr *cases[] = {call(parser, "sameTerm", compared, 2), variable_at(parser, atom.var),
                     variable_at(parser, unbound)};
    Expr *choice = call(parser, "IF", cases, 3);
    LIST_PUSH(parser, turns, number);
    LIST_PUSH(parser, choices, choice);
  }
  Op *repeated =
      make_join(parser, statement->where, values_of(parser, turn, turns.items, turns.count));
  Op *chosen =
      make_extend(parser, repeated, root, call(parser, "COALESCE", choices.items, choices.count));
  Expr *value = variable_at(parser, root);
  Op *found = make_filter(parser, chosen, call(parser, "BOUND", &value, 1));
  Op *named = values_of(parser, root, iris.items, iris.count);
  return distinct(parser, make_binary(parser, OP_UNION, offset, found, named), &root, 1);
}

static void describe_as_construct(Parser *parser) {
  static const Path to_blank = {.kind = PATH_NEGATED, .ends_at_blank = true};
  static const Path through_blanks = {.kind = PATH_ZERO_OR_MORE, .left = &to_blank};
  Statement *statement = parser->now.statement;
  Var root = parser_hidden(parser, "described");
  Var parts[3];
  parts[0] = parser_hidden(parser, "subject");
  parts[1] = parser_hidden(parser, "predicate");
  parts[2] = parser_hidden(parser, "object");
  Atom s = atom_variable(parts[0]), p = atom_variable(parts[1]), o = atom_variable(parts[2]);
  Op *roots = roots_of(parser, root);
  Op *reach = make_path(parser, statement->offset, atom_variable(root), &through_blanks, s);
  Op *subjects = distinct(parser, make_join(parser, roots, reach), parts, 1);
  Op *triples = make_join(parser, subjects, triple_of(parser, (TriplePattern){s, p, o}));
  QuadPattern quad = {s, p, o, ATOM_NONE, ATOM_NONE};
  statement->kind = STATEMENT_RULE;
  statement->where = triples;
  statement->construct =
      (Template){arena_copy(&parser->script->arena, &quad, sizeof quad), 1, true};
}

void parse_describe(Parser *parser) {
  Statement *statement = parser->now.statement;
  statement->kind = STATEMENT_DESCRIBE;
  VEC(Atom) described = {0};
  bool is_star = parser_accept(parser, "*");
  while (!is_star &&
         (!described.count || parser->token.kind == TOKEN_VARIABLE || parser_at_iri(parser))) {
    Atom atom = parse_variable_or_iri(parser);
    LIST_PUSH(parser, described, atom);
  }
  parse_dataset(parser, "FROM");
  Op *pattern = parser_at(parser, "WHERE") || parser_at(parser, "{")
                    ? parse_where(parser)
                    : make_op(parser, OP_BGP, statement->offset, NULL, 0);
  statement->where = parse_modifiers(parser, pattern);
  VarSet bound = is_star ? parser_in_scope(statement->where) : (VarSet){0};
  VARSET_EACH (var, bound)
    if (parser->now.variables.items[var].kind == VAR_NAMED)
      LIST_PUSH(parser, described, atom_variable(var));
  statement->described = described.items;
  statement->described_count = described.count;
  if (parser->options->stands)
    describe_as_construct(parser);
}
