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

static Op *distinct(Parser *parser, Op *input, Var var) {
  VarList projection = {0};
  LIST_PUSH(parser, projection, var);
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
  return distinct(parser, make_binary(parser, OP_UNION, offset, found, named), root);
}

/* Binds `subject` to each root, and to the blank nodes below it. A path that may take no step would
 * be shorter, but the network would then hold a row for every node of the store. */
static Op *subjects_of(Parser *parser, Var subject) {
  static const Path to_blank = {.kind = PATH_NEGATED, .ends_at_blank = true};
  static const Path through_blanks = {.kind = PATH_ONE_OR_MORE, .left = &to_blank};
  size_t offset = parser->now.statement->offset;
  Var root = parser_hidden(parser, "described"), below = parser_hidden(parser, "below");
  Var descends = parser_hidden(parser, "descends");
  const Term ways[] = {term_boolean(false), term_boolean(true)};
  Op *roots = roots_of(parser, root);
  Op *twice =
      make_join(parser, roots,
                values_of(parser, descends, arena_copy(&parser->script->arena, ways, sizeof ways),
                          COUNT_OF(ways)));
  Op *path = make_path(parser, offset, atom_variable(root), &through_blanks, atom_variable(below));
  Op *reached = make_binary(parser, OP_LEFT_JOIN, offset, twice, path);
  make_condition(parser, reached, variable_at(parser, descends));
  Expr *ends[] = {variable_at(parser, below), variable_at(parser, root)};
  Op *chosen = make_extend(parser, reached, subject, call(parser, "COALESCE", ends, 2));
  return distinct(parser, chosen, subject);
}

static void describe_as_construct(Parser *parser) {
  Statement *statement = parser->now.statement;
  Atom s = atom_variable(parser_hidden(parser, "subject"));
  Atom p = atom_variable(parser_hidden(parser, "predicate"));
  Atom o = atom_variable(parser_hidden(parser, "object"));
  Op *subjects = subjects_of(parser, s.var);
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
